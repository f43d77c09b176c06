#include <inet/mobility/contract/IMobility.h>
#include <simu5g/stack/phy/LtePhyUe.h>
#include <simu5g/stack/phy/channelmodel/NrChannelModel_3GPP38_901.h>

#include <map>
#include <tuple>

using namespace omnetpp;
using simu5g::MacNodeId;

namespace ers_bridge {

/// See CellChannel.ned.
class CellChannel : public simu5g::NrChannelModel_3GPP38_901 {
public:
    double getAttenuation(MacNodeId ue, simu5g::Direction direction, inet::Coord other, bool isCqi) override
    {
        noteLineOfSight(ue, other);
        noteSpeed(ue, other);
        return NrChannelModel_3GPP38_901::getAttenuation(ue, direction, other, isCqi);
    }

    std::vector<double> getSINR(simu5g::LteAirFrame* frame, simu5g::UserControlInfo* info) override
    {
        noteSpeed(isInUe() ? info->getDestId() : info->getSourceId(), info->getCoord());
        return NrChannelModel_3GPP38_901::getSINR(frame, info);
    }

    std::vector<double> getRSRP(simu5g::LteAirFrame* frame, simu5g::UserControlInfo* info) override
    {
        noteSpeed(isInUe() ? info->getDestId() : info->getSourceId(), info->getCoord());
        return NrChannelModel_3GPP38_901::getRSRP(frame, info);
    }

private:
    struct Link {
        inet::Coord drawnAt;
        bool hasLineOfSight;
    };
    using Links = std::map<std::tuple<MacNodeId, double, double>, Link>;  // by the UE, and the cell's x and y

    static std::shared_ptr<Links> sharedLinks()
    {
        static std::weak_ptr<Links> shared;
        const auto links = shared.expired() ? std::make_shared<Links>() : shared.lock();
        shared = links;
        return links;
    }

    bool isInUe() const { return dynamic_cast<const simu5g::LtePhyUe*>(phy_.get()); }

    void noteLineOfSight(MacNodeId ue, const inet::Coord& other)
    {
        if (fixedLos_ || !dynamicLos_) {
            losMap_[ue] = fixedLos_;
            return;
        }
        const inet::Coord place = isInUe() ? phy_->getCoord() : other, cell = isInUe() ? other : phy_->getCoord();
        const auto [entry, isNew] = links_->try_emplace({ue, cell.x, cell.y});
        Link& link = entry->second;
        if (isNew || link.drawnAt.distance(place) > correlationDistance_) {
            computeLosProbability(getTwoDimDistance(place, cell), ue);
            link = {place, losMap_[ue]};
        }
        losMap_[ue] = link.hasLineOfSight;
    }

    /// Gives the UE a history from which Simu5G computes its true speed.
    void noteSpeed(MacNodeId ue, const inet::Coord& other)
    {
        cModule* host = binder_->getNodeModule(ue);
        auto* mobility = host ? dynamic_cast<inet::IMobility*>(host->getSubmodule("mobility")) : nullptr;
        if (!mobility)
            return;
        const inet::Coord velocity = mobility->getCurrentVelocity(), place = isInUe() ? phy_->getCoord() : other;
        auto& history = positionHistory_[ue];
        history.push({simTime() - 1, place - velocity});
        history.push({simTime(), place});
        while (history.size() > 2)
            history.pop();
    }

    std::shared_ptr<Links> links_ = sharedLinks();
};

Define_Module(CellChannel);

}  // namespace ers_bridge
