package ers_bridge.simu5g;

import simu5g.stack.phy.channelmodel.NrChannelModel_3GPP38_901;

//
// Simu5G's channel of TR 38.901, with two changes.
//
// A link has one state of line of sight, which is drawn anew after each correlationDistance. Simu5G draws one for
// each end, once, and a UE has the same for all cells. With fixedLos, every link has line of sight.
//
// Fading and shadowing follow the UE's own velocity. Simu5G takes it from positions that are a few slots apart,
// while ours change once a step.
//
simple CellChannel extends NrChannelModel_3GPP38_901
{
    parameters:
        @class(CellChannel);
        dynamicLos = default(true);
}
