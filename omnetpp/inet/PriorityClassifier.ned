package ers_bridge.inet;

import inet.linklayer.common.QosClassifier;

//
// Keeps the user priority that an application has asked for. Other packets get defaultUp.
//
simple PriorityClassifier extends QosClassifier
{
    parameters:
        @class(PriorityClassifier);
}
