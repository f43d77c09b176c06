#include <inet/physicallayer/wireless/common/base/packetlevel/PathLossBase.h>

#include <optional>

#include "../modules/Channel.h"

namespace ers_bridge {

/// See ChannelPathLoss.ned.
class ChannelPathLoss : public inet::physicallayer::PathLossBase {
public:
    double computePathLoss(inet::mps, inet::Hz, inet::m distance) const override
    {
        return channel_->drawGain(distance.get());
    }

    inet::m computeRange(inet::mps, inet::Hz, double) const override { return inet::m(NaN); }

    using PathLossBase::computePathLoss;

protected:
    void initialize() override { channel_.emplace(*this); }

    using PathLossBase::initialize;

private:
    std::optional<Channel> channel_;
};

Define_Module(ChannelPathLoss);

}  // namespace ers_bridge
