#include "propagation.h"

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

inline float lossDb(const PropagationSettings& s, float squaredMetres)
{
    const float squared = std::max(squaredMetres, s.nearestM * s.nearestM);
    const float decades = toDecibels(squared) * 0.05f;
    const float near = s.near[0] + s.near[1] * decades, far = s.far[0] + s.far[1] * decades;
    return std::max(squared < s.breakpointM * s.breakpointM ? near : far, s.least[0] + s.least[1] * decades);
}

/// Path loss and shadowing for a run of stations, with 0 for those out of range. It has no branch, so it vectorizes.
ALSO_FOR_AVX2 void receivedPowers(const PropagationSettings settings, const Placement sender, float powerDbm,
                                  std::uint64_t frameKey, const double* x, const double* y, const double* z,
                                  const std::uint32_t* keys, std::size_t count, float* __restrict milliwatts)
{
    const auto first = static_cast<std::uint32_t>(frameKey), second = static_cast<std::uint32_t>(frameKey >> 32);
    for (std::size_t i = 0; i < count; ++i) {
        const auto east = static_cast<float>(x[i] - sender.x), north = static_cast<float>(y[i] - sender.y);
        const auto up = static_cast<float>(z[i] - sender.z);
        const float mean = powerDbm - lossDb(settings, std::min(east * east + north * north + up * up, 1e30f));
        const float shadow = settings.shadowingDb * normalOf(mix32(keys[i] ^ first), mix32(keys[i] + second));
        const float power = fromDecibels(mean + shadow);
        milliwatts[i] = mean >= settings.floorDbm ? power : 0;
    }
}

}  // namespace

Propagation::Propagation(const PropagationSettings& settings, Buildings buildings)
    : settings_(settings), buildings_(std::move(buildings))
{
}

void Propagation::place(std::vector<Placement> placements)
{
    const auto stripOf = [](const Placement& one) { return std::floor(one.y / stripWidthM); };
    std::sort(placements.begin(), placements.end(), [&](const Placement& a, const Placement& b) {
        return std::tuple(stripOf(a), a.x, a.key) < std::tuple(stripOf(b), b.x, b.key);
    });
    const std::size_t count = placements.size();
    for (auto* column : {&x_, &y_, &z_})
        column->resize(count);
    keys_.resize(count);
    stations_.resize(count);
    milliwatts_.resize(count);
    strips_.clear();
    for (std::size_t row = 0; row < count; ++row) {
        const Placement& one = placements[row];
        if (row == 0 || stripOf(one) != stripOf(placements[row - 1]))
            strips_.push_back({one.y, one.y, row, row});
        Strip& strip = strips_.back();
        strip = {std::min(strip.south, one.y), std::max(strip.north, one.y), strip.begin, row + 1};
        std::tie(x_[row], y_[row], z_[row]) = std::tie(one.x, one.y, one.z);
        keys_[row] = static_cast<std::uint32_t>(one.key);
        stations_[row] = static_cast<std::uint32_t>(one.station);
    }
}

/// The distance at which the mean power falls below the floor, found by bisection.
double Propagation::rangeOf(float powerDbm)
{
    if (powerDbm != lastPowerDbm_) {
        double low = 0, high = longestRangeM;
        while (high - low > 0.5) {
            const double middle = (low + high) / 2;
            const float mean = powerDbm - lossDb(settings_, static_cast<float>(middle * middle));
            (mean >= settings_.floorDbm ? low : high) = middle;
        }
        lastPowerDbm_ = powerDbm;
        lastRange_ = high;
    }
    return lastRange_;
}

void Propagation::spread(const Placement& sender, float powerDbm, std::uint64_t frameKey, std::vector<Signal>& signals)
{
    signals.clear();
    const double range = rangeOf(powerDbm);
    const bool fades = settings_.nakagamiM > 0 || !buildings_.empty();
    auto strip = std::partition_point(strips_.begin(), strips_.end(),
                                      [&](const Strip& one) { return one.north < sender.y - range; });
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
        std::size_t filled = signals.size();
        signals.resize(filled + end - begin);
        for (std::size_t row = begin; row < end; ++row) {
            const float power = milliwatts_[row];
            const bool reaches = (power > 0) & (stations_[row] != static_cast<std::uint32_t>(sender.station));
            signals[filled] = {stations_[row], fades && reaches ? faded(power, sender, row, frameKey) : power};
            filled += reaches;
        }
        signals.resize(filled);
    }
}

/// Applies Nakagami fading, whose power has a gamma distribution, and then the buildings.
float Propagation::faded(float milliwatts, const Placement& sender, std::size_t row, std::uint64_t frameKey)
{
    if (settings_.nakagamiM > 0)
        milliwatts *= RandomStream(~frameKey + keys_[row]).gamma(settings_.nakagamiM);
    if (buildings_.empty())
        return milliwatts;
    const double margin = toDecibels(std::max(milliwatts, 1e-30f)) - settings_.floorDbm;
    const double loss = buildings_.lossDb({sender.x, sender.y}, {x_[row], y_[row]}, margin);
    return loss > 0 && loss > margin ? 0 : milliwatts * fromDecibels(static_cast<float>(-loss));
}

}  // namespace ers_bridge
