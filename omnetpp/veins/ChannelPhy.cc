#include <veins/base/phyLayer/AnalogueModel.h>
#include <veins/base/toolbox/Signal.h>
#include <veins/modules/phy/PhyLayer80211p.h>

#include <algorithm>
#include <cmath>

using namespace omnetpp;

namespace ers_bridge {
namespace {

/// The path loss, shadowing and fading of the built-in radio. ers_bridge/radio/_path_loss.py gives the lines.
/// Veins' own NakagamiFading never lets a signal grow, so it lowers the mean power.
class BridgeChannel : public veins::AnalogueModel {
public:
    explicit BridgeChannel(cComponent& phy)
        : AnalogueModel(&phy),
          phy_(phy),
          near_(lineOf("near")),
          far_(lineOf("far")),
          least_(lineOf("least")),
          breakpoint_(phy.par("breakpoint")),
          nearest_(phy.par("nearest")),
          shadowing_(phy.par("shadowing")),
          nakagami_(phy.par("nakagami"))
    {
    }

    void filterSignal(veins::Signal* signal) override
    {
        const veins::Coord from = signal->getSenderPoa().pos.getPositionAt();
        const double metres = std::max(nearest_, signal->getReceiverPoa().pos.getPositionAt().distance(from));
        const double decades = std::log10(metres);
        const double loss = std::max((metres < breakpoint_ ? near_ : far_).at(decades), least_.at(decades));
        const double fading = nakagami_ > 0 ? phy_.gamma_d(nakagami_, 1 / nakagami_) : 1;
        *signal *= fading * std::pow(10, ((shadowing_ > 0 ? phy_.normal(0, shadowing_) : 0) - loss) / 10);
    }

private:
    struct Line {
        double intercept, slope;

        double at(double decades) const { return intercept + slope * decades; }
    };

    Line lineOf(const std::string& name) const
    {
        return {phy_.par((name + "Intercept").c_str()), phy_.par((name + "Slope").c_str())};
    }

    cComponent& phy_;
    Line near_, far_, least_;
    double breakpoint_, nearest_, shadowing_, nakagami_;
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
