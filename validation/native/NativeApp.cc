// PeriodicBeacon and HazardWarning as an ordinary Veins application, for validation/native_veins.py.
// It uses nothing of ers_bridge.
#include <veins/base/modules/BaseApplLayer.h>
#include <veins/base/utils/FindModule.h>
#include <veins/modules/messages/BaseFrame1609_4_m.h>
#include <veins/modules/mobility/traci/TraCIMobility.h>
#include <veins/modules/utility/Consts80211p.h>

#include <array>
#include <map>
#include <memory>

using namespace omnetpp;
using namespace veins;

namespace {

constexpr int bins = 8;
constexpr double binM = 50, stackDelay = 0.001, rangeM = 300;

struct Frame : BaseFrame1609_4 {
    Frame* dup() const override { return new Frame(*this); }

    int hops = 0;  // 0 for a beacon
    Coord sender;
    simtime_t handedOver;
    std::shared_ptr<std::map<int, int>> binOf;  // by the receiver's module id
};

}  // namespace

class NativeApp : public BaseApplLayer {
public:
    ~NativeApp() override
    {
        everyone.erase(getId());
        cancelAndDelete(beacon_);
        cancelAndDelete(forward_);
    }

protected:
    void initialize(int stage) override
    {
        BaseApplLayer::initialize(stage);
        if (stage != 1)
            return;
        mobility_ = FindModule<TraCIMobility*>::findSubModule(getParentModule());
        everyone[getId()] = this;
        beacon_ = new cMessage("beacon");
        forward_ = new cMessage("forward");
        scheduleAfter(uniform(0, 0.1), beacon_);
        if (mobility_->getExternalId() == "car0") {
            warned_ = true;
            scheduleAt(par("warnAt"), forward_);
        }
    }

    void handleSelfMsg(cMessage* message) override
    {
        if (auto* frame = dynamic_cast<Frame*>(message))
            return handOver(frame);
        auto* frame = new Frame();
        frame->hops = message == beacon_ ? 0 : hops_ + 1;
        frame->sender = position();
        frame->setBitLength(8 * (38 + (frame->hops ? 300 : 190)));
        frame->setUserPriority(frame->hops ? 6 : 0);
        frame->setChannelNumber(static_cast<int>(Channel::cch));
        frame->setRecipientAddress(LAddress::L2BROADCAST());
        scheduleAfter(stackDelay, frame);
        if (message == beacon_)
            scheduleAfter(0.1, beacon_);
    }

    void handleLowerMsg(cMessage* message) override
    {
        const std::unique_ptr<Frame> frame(check_and_cast<Frame*>(message));
        if (const auto found = frame->binOf->find(getId()); found != frame->binOf->end())
            ++received_[found->second];
        ++receptions_;
        latency_ += (simTime() - frame->handedOver).dbl();
        if (frame->hops == 0)
            return;
        cancelEvent(forward_);
        if (std::exchange(warned_, true))
            return;
        hops_ = frame->hops;
        recordScalar("warningDelay", simTime() - par("warnAt"));
        recordScalar("warningHops", hops_);
        scheduleAfter(0.1 - 0.099 * std::min(1.0, position().distance(frame->sender) / rangeM), forward_);
    }

    void finish() override
    {
        for (int bin = 0; bin < bins; ++bin) {
            recordScalar(("pairs" + std::to_string(bin)).c_str(), pairs_[bin]);
            recordScalar(("received" + std::to_string(bin)).c_str(), received_[bin]);
        }
        recordScalar("receptions", receptions_);
        recordScalar("latencySum", latency_);
    }

private:
    Coord position() const { return mobility_->getPositionAt(simTime()); }

    void handOver(Frame* frame)
    {
        frame->handedOver = simTime();
        frame->binOf = std::make_shared<std::map<int, int>>();
        for (const auto& [id, other] : everyone) {
            const int bin = std::max(0.0, std::ceil(position().distance(other->position()) / binM) - 1);
            if (other != this && bin < bins)
                ++pairs_[(*frame->binOf)[id] = bin];
        }
        sendDown(frame);
    }

    static inline std::map<int, NativeApp*> everyone;

    TraCIMobility* mobility_ = nullptr;
    cMessage *beacon_ = nullptr, *forward_ = nullptr;
    bool warned_ = false;
    int hops_ = 0;
    std::array<long, bins> pairs_{}, received_{};
    long receptions_ = 0;
    double latency_ = 0;
};

Define_Module(NativeApp);
