#include "sensing.h"

#include <tuple>

namespace ers_bridge {
namespace {

constexpr float unreservedDbm = -1000, unmonitoredDbm = 200;

}  // namespace

Sensing::Cell* Sensing::open(std::int64_t subframe, std::size_t stations)
{
    Row& row = rows_[subframe % rows_.size()];
    row.subframe = subframe;
    row.cells.assign(stations * subchannels_, Cell());
    return row.cells.data();
}

std::vector<Sensing::Candidate> Sensing::candidates(const Request& request, RandomStream& random) const
{
    struct Sum {
        float rssi = 0, reservedDbm = unreservedDbm;
    };
    std::array<std::array<Sum, mostSubchannels>, longestWindow> sums;
    const std::int64_t start = request.now + 1;
    // The standard averages over every 100 ms, or over each of the station's own intervals if those are shorter.
    const int step = std::min(request.interval, longestWindow);
    const auto placeOf = [&](std::int64_t subframe) { return ((subframe - start) % step + step) % step; };

    for (auto past = std::max(request.since, request.now - sensedSubframes); past < request.now; ++past) {
        const Row& row = rows_[past % rows_.size()];
        if (row.subframe != past || row.cells.size() <= request.station * subchannels_)
            continue;
        for (int subchannel = 0; subchannel < subchannels_; ++subchannel) {
            const Cell cell = row.cells[request.station * subchannels_ + subchannel];
            Sum& sum = sums[placeOf(past)][subchannel];
            sum.rssi += bitsAs<float>(std::uint32_t{cell.rssi} << 16);
            if (cell.reservedTens == deaf) {
                sum.reservedDbm = unmonitoredDbm;
            }
            else if (const int interval = 10 * cell.reservedTens; interval > 0 && past + interval >= request.now) {
                // A short interval is taken to repeat for 100 ms. Our own repeats meet it wherever the places agree.
                for (int repeat = 1; repeat <= std::max(1, longestWindow / interval); ++repeat) {
                    float& dbm = sums[placeOf(past + repeat * interval)][subchannel].reservedDbm;
                    dbm = std::max<float>(dbm, cell.reservedDbm);
                }
            }
        }
    }

    std::vector<Candidate> found;
    for (int offset = 0; offset < request.window; ++offset)
        for (int first = 0; first + request.subchannels <= subchannels_ && !request.booked[offset]; ++first) {
            Candidate one{{start + offset, first, request.subchannels}, unreservedDbm, 0, random.next()};
            for (int subchannel = first; subchannel < first + request.subchannels; ++subchannel) {
                const Sum& sum = sums[offset % step][subchannel];
                one.reservedDbm = std::max(one.reservedDbm, sum.reservedDbm);
                one.rssi += sum.rssi;
            }
            found.push_back(one);
        }
    return found;
}

std::optional<Resource> Sensing::select(const Request& request, RandomStream& random) const
{
    std::vector<Candidate> all = candidates(request, random);
    if (all.empty())
        return std::nullopt;
    const std::ptrdiff_t fifth = (all.size() + 4) / 5;
    auto end = all.begin();
    for (float limit = thresholdDbm_; end - all.begin() < fifth; limit += 3)
        end = std::partition(end, all.end(), [&](const Candidate& one) { return one.reservedDbm <= limit; });
    // The lots break ties, so the order does not depend on the library's algorithms.
    const auto chosen = all.begin() + random.next() % fifth;
    std::nth_element(all.begin(), chosen, end, [](const Candidate& a, const Candidate& b) {
        return std::tie(a.rssi, a.lot) < std::tie(b.rssi, b.lot);
    });
    return chosen->resource;
}

}  // namespace ers_bridge
