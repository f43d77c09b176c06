#include <veins/base/phyLayer/AnalogueModel.h>
#include <veins/base/toolbox/Signal.h>
#include <veins/modules/phy/PhyLayer80211p.h>

#include "../modules/Channel.h"

using namespace omnetpp;

namespace ers_bridge {
namespace {

/// Veins' own NakagamiFading never lets a signal grow, so it lowers the mean power.
class BridgeChannel : public veins::AnalogueModel {
public:
    explicit BridgeChannel(cComponent& phy) : AnalogueModel(&phy), channel_(phy) {}

    void filterSignal(veins::Signal* signal) override
    {
        const veins::Coord from = signal->getSenderPoa().pos.getPositionAt();
        *signal *= channel_.drawGain(signal->getReceiverPoa().pos.getPositionAt().distance(from));
    }

private:
    Channel channel_;
};

}  // namespace

/// Veins' physical layer, with one more analogue model. See ChannelNic.ned.
class ChannelPhy : public veins::PhyLayer80211p {
protected:
    std::unique_ptr<veins::AnalogueModel> getAnalogueModelFromName(std::string name, ParameterMap& params) override
    {
        if (name == "BridgeChannel")
            return std::make_unique<BridgeChannel>(*this);
        return PhyLayer80211p::getAnalogueModelFromName(name, params);
    }
};

Define_Module(ChannelPhy);

}  // namespace ers_bridge
