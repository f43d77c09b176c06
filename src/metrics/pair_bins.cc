#include "pair_bins.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "channel/vectors.h"

namespace ers_bridge {

namespace {

std::size_t rowOf(const Places& places, std::int64_t number)
{
    return std::size_t(std::clamp<std::int64_t>(number, 0, std::int64_t(places.x.size()) - 1));
}

void gather(const Places& places, const std::int32_t* numbers, std::size_t count, Places& some)
{
    for (std::vector<double>* axis : {&some.x, &some.y, &some.z})
        axis->resize(count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t row = rowOf(places, numbers[i]);
        some.x[i] = places.x[row];
        some.y[i] = places.y[row];
        some.z[i] = places.z[row];
    }
}

std::array<double, 3> placeOf(const Places& places, std::size_t row)
{
    return {places.x.at(row), places.y.at(row), places.z.at(row)};
}

ALSO_FOR_AVX2 void findBins(Bins bins, std::array<double, 3> from, const Places& to, std::size_t first, std::size_t end,
                            std::int16_t* __restrict found)
{
    const double *xs = to.x.data(), *ys = to.y.data(), *zs = to.z.data(), last = bins.bins;
    for (std::size_t i = first; i < end; ++i) {
        const double x = from[0] - xs[i], y = from[1] - ys[i], z = from[2] - zs[i];
        const double metres = std::sqrt(x * x + y * y + z * z);
        const double within = std::min(std::max(std::ceil(metres / bins.binM), 1.0), last) - 1;
        const double outside = metres > bins.maxM ? last : last + 1;
        found[i - first] = std::int16_t(std::int32_t(metres <= bins.maxM ? within : outside));
    }
}

double spanOf(const std::vector<double>& values, const std::vector<std::int32_t>& rows)
{
    const auto [least, most] =
        std::minmax_element(rows.begin(), rows.end(), [&](auto a, auto b) { return values[a] < values[b]; });
    return rows.empty() ? 0 : values[*most] - values[*least];
}

}  // namespace

std::vector<std::int16_t> binsOfRuns(const Bins& bins, const Places& places, const std::vector<Run>& runs,
                                     const std::vector<std::int32_t>& stations)
{
    std::vector<std::int16_t> found(stations.size());
    Places receivers;
    std::size_t first = 0;
    for (const Run& run : runs) {
        const std::size_t count = std::min(std::size_t(run.count), stations.size() - first);
        gather(places, stations.data() + first, count, receivers);
        findBins(bins, placeOf(places, rowOf(places, run.sender)), receivers, 0, count, found.data() + first);
        first += count;
    }
    return found;
}

std::vector<std::int64_t> countBroadcastPairs(const Bins& bins, const Places& places,
                                              const std::vector<std::int64_t>& broadcasts)
{
    std::vector<std::int32_t> placed;
    for (std::size_t row = 0; row < places.x.size(); ++row)
        if (!std::isnan(places.x[row]))
            placed.push_back(std::int32_t(row));
    // In order along the longer side, those in reach of a sender lie together.
    const bool isWide = spanOf(places.x, placed) > spanOf(places.y, placed);
    const std::vector<double>& side = isWide ? places.x : places.y;
    std::sort(placed.begin(), placed.end(), [&](auto a, auto b) { return side[a] < side[b]; });
    Places sorted;
    gather(places, placed.data(), placed.size(), sorted);
    const std::vector<double>& along = isWide ? sorted.x : sorted.y;

    std::vector<std::int64_t> counts(bins.bins + 2);
    std::vector<std::int16_t> found(placed.size());
    std::int64_t sent = 0;
    const double margin = bins.maxM * 1.001;  // so that rounding loses none at the very edge
    for (std::size_t row = 0, first = 0, end = 0; row < placed.size(); ++row) {
        while (along[row] - along[first] > margin)
            ++first;
        while (end < placed.size() && !(along[end] - along[row] > margin))
            ++end;
        if (const std::int64_t own = broadcasts.at(placed[row])) {
            findBins(bins, placeOf(sorted, row), sorted, first, end, found.data());
            for (std::size_t i = 0; i < end - first; ++i)
                counts[found[i]] += own;
            sent += own;
        }
    }
    counts[0] -= sent;  // each was paired with itself too
    const std::int64_t within = std::accumulate(counts.begin(), counts.end() - 2, std::int64_t(0));
    counts[bins.bins] = sent * (std::int64_t(placed.size()) - 1) - within;
    counts[bins.bins + 1] = 0;
    return counts;
}

}  // namespace ers_bridge
