package ers_bridge.inet;

import inet.linklayer.ieee80211.mac.contract.IHcf;
import inet.linklayer.ieee80211.mac.coordinationfunction.Hcf;
import inet.linklayer.ieee80211.mac.protectionmechanism.SingleProtectionMechanism;

//
// A frame reserves the medium for the next one only if that can follow in the same TXOP. INET reserves it for
// any frame that waits, so after each frame of a burst all stations stay silent for as long again.
//
simple TxopProtection extends SingleProtectionMechanism
{
    parameters:
        @class(TxopProtection);
}

//
// INET's coordination function, with a ~TxopProtection.
//
module TxopHcf extends Hcf like IHcf
{
    parameters:
        @class(TxopHcf);
    submodules:
        txopProtection: TxopProtection {
            rateSelectionModule = "^.rateSelection";
        }
}
