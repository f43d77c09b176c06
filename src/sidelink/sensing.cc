#include "sidelink/sensing.h"

#include <stdexcept>
#include <tuple>

namespace ers_bridge {
namespace {

constexpr float unreservedDbm = -1000, unmonitoredDbm = 200;

}  // namespace

Sensing::Sensing(const SidelinkParameters& parameters, float thresholdDbm)
    : subchannels_(parameters.subchannels),
      slotsPerMs_(parameters.slotsPerMs),
      sensedSlots_(parameters.sensingMs * slotsPerMs_),
      longestWindow_(parameters.selectionMs * slotsPerMs_),
      thresholdDbm_(thresholdDbm)
{
    if (longestWindow_ < 1 || longestWindow_ > mostWindowSlots)
        throw std::invalid_argument("the selection window has no slot, or too many");
    int size = 1;
    while (size <= sensedSlots_)
        size *= 2;
    rows_.resize(size);
}

Sensing::Cell* Sensing::open(std::int64_t slot, std::size_t stations)
{
    Row& row = rows_[rowOf(slot)];
    row.slot = slot;
    row.cells.assign(stations * subchannels_, Cell());
    return row.cells.data();
}

std::vector<Sensing::Candidate> Sensing::candidates(const Request& request, RandomStream& random) const
{
    struct Sum {
        float rssi = 0, reservedDbm = unreservedDbm;
    };
    std::vector<Sum> sums(longestWindow_ * subchannels_);
    const std::int64_t start = request.now + 1;
    // The standard averages over every 100 ms, or over each of the station's own intervals if those are shorter.
    const int step = std::min(request.interval, longestWindow_);
    const auto placeOf = [&](std::int64_t slot) { return ((slot - start) % step + step) % step; };

    std::int64_t past = std::max(request.since, request.now - sensedSlots_);
    for (auto place = placeOf(past); past < request.now; ++past, place = place + 1 < step ? place + 1 : 0) {
        const Row& row = rows_[rowOf(past)];
        if (row.slot != past || row.cells.size() <= request.station * subchannels_)
            continue;
        for (int subchannel = 0; subchannel < subchannels_; ++subchannel) {
            const Cell cell = row.cells[request.station * subchannels_ + subchannel];
            Sum& sum = sums[place * subchannels_ + subchannel];
            sum.rssi += bitsAs<float>(std::uint32_t{cell.rssi} << 16);
            if (cell.reservedTens == deaf) {
                sum.reservedDbm = unmonitoredDbm;
            }
            else if (const int interval = 10 * slotsPerMs_ * cell.reservedTens;
                     interval > 0 && past + interval >= request.now) {
                // A short interval is taken to repeat for 100 ms. Our own repeats meet it wherever the places agree.
                for (int repeat = 1; repeat <= std::max(1, longestWindow_ / interval); ++repeat) {
                    float& dbm = sums[placeOf(past + repeat * interval) * subchannels_ + subchannel].reservedDbm;
                    dbm = std::max<float>(dbm, cell.reservedDbm);
                }
            }
        }
    }

    std::vector<Candidate> found;
    for (int offset = 0; offset < request.window; ++offset)
        for (int first = 0; first + request.subchannels <= subchannels_ && !request.booked[offset]; ++first) {
            Candidate candidate{{start + offset, first, request.subchannels}, unreservedDbm, 0, random.next()};
            for (int subchannel = first; subchannel < first + request.subchannels; ++subchannel) {
                const Sum& sum = sums[offset % step * subchannels_ + subchannel];
                candidate.reservedDbm = std::max(candidate.reservedDbm, sum.reservedDbm);
                candidate.rssi += sum.rssi;
            }
            found.push_back(candidate);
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
        end =
            std::partition(end, all.end(), [&](const Candidate& candidate) { return candidate.reservedDbm <= limit; });
    // The lots break ties, so the order does not depend on the library's algorithms.
    const auto chosen = all.begin() + random.next() % fifth;
    std::nth_element(all.begin(), chosen, end, [](const Candidate& a, const Candidate& b) {
        return std::tie(a.rssi, a.lot) < std::tie(b.rssi, b.lot);
    });
    return chosen->resource;
}

}  // namespace ers_bridge
