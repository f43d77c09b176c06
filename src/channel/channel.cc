#include "channel/channel.h"

#include <tuple>

#include "maths.h"

// The processor picks a version when the program starts. Both do the same arithmetic, bit for bit.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

namespace ers_bridge {
namespace {

constexpr double stripWidthM = 200, longestRangeM = 1e6;

/// Path loss and shadowing for a run of stations, with 0 for those out of range. It has no branch, so it vectorizes.
ALSO_FOR_AVX2 void receivedPowers(const ChannelSettings settings, const Placement sender, float powerDbm,
                                  std::uint64_t frameKey, const double* x, const double* y, const double* z,
                                  const std::uint32_t* keys, std::size_t count, float* __restrict milliwatts)
{
    const auto first = static_cast<std::uint32_t>(frameKey), second = static_cast<std::uint32_t>(frameKey >> 32);
    for (std::size_t i = 0; i < count; ++i) {
        const auto east = static_cast<float>(x[i] - sender.x), north = static_cast<float>(y[i] - sender.y);
        const auto up = static_cast<float>(z[i] - sender.z);
        const float mean = powerDbm - settings.pathLoss.lossDb(std::min(east * east + north * north + up * up, 1e30f));
        const float shadow = settings.shadowingDb * normalOf(mix32(keys[i] ^ first), mix32(keys[i] + second));
        const float power = fromDecibels(mean + shadow);
        milliwatts[i] = mean >= settings.floorDbm ? power : 0;
    }
}

}  // namespace

Channel::Channel(const ChannelSettings& settings, Buildings buildings)
    : settings_(settings), buildings_(std::move(buildings))
{
}

void Channel::place(std::vector<Placement> placements, std::vector<Vehicle> vehicles)
{
    vehicles_ = std::move(vehicles);
    const auto stripOf = [](const Placement& placement) { return std::floor(placement.y / stripWidthM); };
    std::sort(placements.begin(), placements.end(), [&](const Placement& a, const Placement& b) {
        return std::tuple(stripOf(a), a.x, a.key) < std::tuple(stripOf(b), b.x, b.key);
    });
    const std::size_t count = placements.size();
    for (auto* column : {&x_, &y_, &z_})
        column->resize(count);
    antennas_.resize(count);
    keys_.resize(count);
    stations_.resize(count);
    milliwatts_.resize(count);
    strips_.clear();
    for (std::size_t row = 0; row < count; ++row) {
        const Placement& placement = placements[row];
        if (row == 0 || stripOf(placement) != stripOf(placements[row - 1]))
            strips_.push_back({placement.y, placement.y, row, row});
        Strip& strip = strips_.back();
        strip = {std::min(strip.south, placement.y), std::max(strip.north, placement.y), strip.begin, row + 1};
        std::tie(x_[row], y_[row], z_[row]) = std::tie(placement.x, placement.y, placement.z);
        antennas_[row] = antennaOf(placement);
        keys_[row] = static_cast<std::uint32_t>(placement.key);
        stations_[row] = static_cast<std::uint32_t>(placement.station);
    }
}

Viewpoint Channel::antennaOf(const Placement& placement) const
{
    const auto row = static_cast<std::size_t>(placement.row);
    return row < vehicles_.size() ? vehicles_[row].antenna() : Viewpoint{{placement.x, placement.y}, 0, placement.z};
}

/// The distance at which the mean power falls below the floor, found by bisection.
double Channel::rangeOf(float powerDbm)
{
    if (powerDbm != lastPowerDbm_) {
        double low = 0, high = longestRangeM;
        while (high - low > 0.5) {
            const double middle = (low + high) / 2;
            const float mean = powerDbm - settings_.pathLoss.lossDb(static_cast<float>(middle * middle));
            if (mean >= settings_.floorDbm)
                low = middle;
            else
                high = middle;
        }
        lastPowerDbm_ = powerDbm;
        lastRange_ = high;
    }
    return lastRange_;
}

void Channel::spread(const Placement& sender, float powerDbm, std::uint64_t frameKey, std::vector<Signal>& signals)
{
    signals.clear();
    const double range = rangeOf(powerDbm);
    const auto isTooFarSouth = [&](const Strip& strip) { return strip.north < sender.y - range; };
    auto strip = std::partition_point(strips_.begin(), strips_.end(), isTooFarSouth);
    for (; strip != strips_.end() && strip->south <= sender.y + range; ++strip) {
        const double across = std::max({0.0, strip->south - sender.y, sender.y - strip->north});
        const double along = std::sqrt(std::max(0.0, range * range - across * across));
        const double* x = x_.data();
        const std::size_t begin = std::lower_bound(x + strip->begin, x + strip->end, sender.x - along) - x;
        const std::size_t end = std::upper_bound(x + begin, x + strip->end, sender.x + along) - x;
        // Round up to whole vectors of eight. The results past the end are not used.
        const std::size_t count = std::min((end - begin + 7) / 8 * 8, x_.size() - begin);
        receivedPowers(settings_, sender, powerDbm, frameKey, x + begin, y_.data() + begin, z_.data() + begin,
                       keys_.data() + begin, count, milliwatts_.data() + begin);
        // Who is reached is too random for the processor to predict, so the list is made with no branch.
        const std::size_t first = signals.size();
        std::size_t filled = first;
        signals.resize(filled + end - begin);
        for (std::size_t row = begin; row < end; ++row) {
            signals[filled] = {stations_[row], milliwatts_[row]};
            filled += reaches(sender, row);
        }
        signals.resize(filled);
        if (settings_.nakagamiM > 0 || !buildings_.empty())
            weaken(sender, frameKey, begin, end, signals.data() + first);
    }
}

inline bool Channel::reaches(const Placement& sender, std::size_t row) const
{
    return (milliwatts_[row] > 0) & (stations_[row] != static_cast<std::uint32_t>(sender.station));
}

/// Applies Nakagami fading, whose power has a gamma distribution, and then the buildings, to the signals of a run of
/// stations.
void Channel::weaken(const Placement& sender, std::uint64_t frameKey, std::size_t begin, std::size_t end,
                     Signal* signals)
{
    const Viewpoint antenna = antennaOf(sender);
    for (std::size_t row = begin; row < end; ++row) {
        if (!reaches(sender, row))
            continue;
        float& power = (signals++)->milliwatts;
        if (settings_.nakagamiM > 0)
            power *= RandomStream(~frameKey + keys_[row]).gamma(settings_.nakagamiM);
        if (!buildings_.empty())
            power = behindBuildings(power, antenna, antennas_[row]);
    }
}

/// The model of Sommer, Eckhoff, German and Dressler (WONS 2011). A signal that falls below the floor becomes 0.
float Channel::behindBuildings(float milliwatts, const Viewpoint& from, const Viewpoint& to)
{
    const double margin = toDecibels(std::max(milliwatts, 1e-30f)) - settings_.floorDbm;
    double loss = 0;
    buildings_.trace(from, to, [&](const Obstruction& obstruction) {
        loss += settings_.wallDb * obstruction.walls + settings_.metreDb * obstruction.metres;
        return loss <= margin;
    });
    return loss > 0 && loss > margin ? 0 : milliwatts * fromDecibels(static_cast<float>(-loss));
}

}  // namespace ers_bridge
