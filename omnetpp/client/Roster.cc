#include "Roster.h"

#include <algorithm>
#include <cmath>

#include "Errors.h"
#include "Text.h"

namespace ers_bridge {
namespace {

bool isFinite(const Pose& pose)
{
    return std::isfinite(pose.x) && std::isfinite(pose.y) && std::isfinite(pose.z) && std::isfinite(pose.yaw) &&
           std::isfinite(pose.speed) && std::isfinite(pose.yawRate);
}

}  // namespace

Handle Roster::remove(const std::string& id)
{
    const auto found = handles_.find(id);
    if (found == handles_.end())
        throw BadReply("it despawns " + inQuotes(id) + ", which is not present");
    const Handle handle = found->second;
    seats_[handle].id = nullptr;
    handles_.erase(found);
    if (picksHandles_)
        free_.push_back(handle);
    return handle;
}

Handle Roster::add(const std::string& id, std::optional<std::int64_t> given, std::size_t spawning)
{
    if (handles_.count(id))
        throw BadReply("it spawns " + inQuotes(id) + ", which is already present");
    auto handle = static_cast<Handle>(seats_.size());
    if (given) {
        // Callers size arrays by handles, so a wild one must not get through.
        const auto limit = static_cast<std::int64_t>(2 * (mostPresent_ + spawning));
        if (*given < 0 || *given >= limit)
            throw BadReply("the handle " + std::to_string(*given) + " of " + inQuotes(id) + " is out of range");
        handle = static_cast<Handle>(*given);
    }
    else {
        picksHandles_ = true;
        if (!free_.empty()) {
            handle = free_.back();
            free_.pop_back();
        }
    }
    if (handle >= seats_.size())
        seats_.resize(handle + 1);
    if (seats_[handle].id)
        throw BadReply(inQuotes(id) + " gets the handle that " + inQuotes(*seats_[handle].id) + " holds");
    seats_[handle].id = &handles_.emplace(id, handle).first->first;
    return handle;
}

Handle Roster::handleOf(const std::string& id) const
{
    const auto found = handles_.find(id);
    if (found == handles_.end())
        throw BadReply("it has a pose for " + inQuotes(id) + ", which was never spawned");
    return found->second;
}

void Roster::check(const Step& step)
{
    ++checks_;
    mostPresent_ = std::max(mostPresent_, handles_.size());
    for (std::size_t i = 0; i < step.handles.size(); ++i) {
        const Handle handle = step.handles[i];
        if (handle >= seats_.size() || !seats_[handle].id)
            throw BadReply("it has a pose for the handle " + std::to_string(handle) + ", which nobody holds");
        Seat& seat = seats_[handle];
        if (seat.lastSeen == checks_)
            throw BadReply("it has two poses for " + inQuotes(*seat.id));
        if (!isFinite(step.poses[i]))
            throw BadReply("the pose of " + inQuotes(*seat.id) + " is not finite");
        seat.lastSeen = checks_;
    }
    if (step.handles.size() == handles_.size())
        return;
    for (const Seat& seat : seats_)
        if (seat.id && seat.lastSeen != checks_)
            throw BadReply("it has no pose for " + inQuotes(*seat.id) + ", which has not despawned");
}

}  // namespace ers_bridge
