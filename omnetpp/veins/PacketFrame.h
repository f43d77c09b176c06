#pragma once

#include <veins/modules/messages/BaseFrame1609_4_m.h>

#include <functional>

#include "../modules/BridgeRadio.h"

namespace ers_bridge {

/// What the application is told of the frames that it has given to the MAC.
struct FrameHooks {
    std::function<void(const PacketTag&)> copied;
    std::function<void(const PacketTag&)> deleted;
};

/// Stands for one of the bridge's packets. The MAC keeps the original in its queue, and copies it to
/// put it on air. It deletes the original when it is done with it, or has no room, and gives no other sign.
class PacketFrame : public veins::BaseFrame1609_4 {
public:
    PacketFrame(const PacketTag& tag, std::weak_ptr<FrameHooks> hooks)
        : BaseFrame1609_4("bridge packet"), tag_(tag), hooks_(std::move(hooks))
    {
    }

    PacketFrame(const PacketFrame& other) : BaseFrame1609_4(other), tag_(other.tag_) {}

    ~PacketFrame() override
    {
        if (const auto hooks = hooks_.lock())
            hooks->deleted(tag_);
    }

    PacketFrame* dup() const override
    {
        if (const auto hooks = hooks_.lock())
            hooks->copied(tag_);
        return new PacketFrame(*this);
    }

    const PacketTag& tag() const { return tag_; }

private:
    PacketTag tag_;
    std::weak_ptr<FrameHooks> hooks_;
};

}  // namespace ers_bridge
