#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ers_bridge {

/// The most power that each station's antenna gets while a frame is on air. It is kept only if signals are wanted.
class PeakPowers {
public:
    /// `power` is that of all signals at the station, with this frame's.
    void begin(std::size_t station, std::int32_t frame, std::int64_t power)
    {
        onAir_.resize(std::max(onAir_.size(), station + 1));
        onAir_[station].push_back({frame, power});
        for (Peak& peak : onAir_[station])
            peak.power = std::max(peak.power, power);
    }

    std::int64_t end(std::size_t station, std::int32_t frame)
    {
        std::vector<Peak>& peaks = onAir_[station];
        const auto found = std::find_if(peaks.begin(), peaks.end(), [&](Peak peak) { return peak.frame == frame; });
        const std::int64_t power = found->power;
        peaks.erase(found);
        return power;
    }

private:
    struct Peak {
        std::int32_t frame;
        std::int64_t power;
    };

    std::vector<std::vector<Peak>> onAir_;  // by station
};

}  // namespace ers_bridge
