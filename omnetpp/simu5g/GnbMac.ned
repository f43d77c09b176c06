package ers_bridge.simu5g;

import simu5g.stack.mac.NrMacGnb;

//
// Also forgets the random access of a UE that leaves the cell in the same slot. Simu5G would go on to
// schedule it, and end the run if the UE is gone.
//
module GnbMac extends NrMacGnb
{
    parameters:
        @class(GnbMac);
}
