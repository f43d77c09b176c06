// The age of information and the gap between receptions. docs/reference/results.md defines them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "histogram.h"
#include "rows.h"

namespace ers_bridge {

/// A packet goes on air, or arrives at some stations. ers_bridge/metrics/_age.py has the same layout.
struct LinkEvent {
    std::int64_t timeNs, madeNs;
    std::int64_t first, count;  ///< its rows among the arrivals; with none, it goes on air
    std::int32_t sender, receiver;
};

/// Where the stations are in a stretch of time, and the stations of that stretch's arrivals.
class Layout {
public:
    struct Station {
        double x, y, z;
        double along;  ///< x or y, whichever the stations are more spread over
        std::int32_t number;
        bool isMeasured;  ///< as a sender
    };
    using Iterator = std::vector<Station>::const_iterator;

    Layout(std::int64_t startNs, const std::vector<Placement>& placements, const std::vector<char>& measured,
           std::vector<std::int32_t> hearers);

    /// Returns null for a station that is not there.
    const Station* find(std::int32_t number) const;

    /// Returns a range that holds all stations within this distance, and more.
    std::pair<Iterator, Iterator> around(const Station& centre, double metres) const;

    std::size_t numbers() const { return rows.size(); }

    const std::int64_t startNs;
    const std::vector<std::int32_t> hearers;

private:
    std::vector<Station> stations;  ///< in order of `along`
    std::vector<std::int32_t> rows;  ///< by number
};

struct AgeSettings {
    double binM, maxM;
    int bins;
    std::int64_t afterNs, staleNs;
    int bits;  ///< of the histograms; with 0, only the mean age and the stale share are known
};

/// Follows each link within `maxM`, and sums up its ages and gaps by bin of distance.
class LinkAges {
public:
    explicit LinkAges(const AgeSettings& settings) : settings(settings) {}

    /// The events are in order of their sender, and then of time.
    void add(const Layout& layout, const std::vector<LinkEvent>& events);

    void finish(std::int64_t endNs);

    /// Returns the columns of age.csv after the bin's edges, for the bins from `first` up to `end`.
    std::array<double, 7> figures(int first, int end) const;

private:
    static constexpr std::int16_t notMeasured = -1, outOfRange = -2;

    struct Link {
        std::int64_t newestNs;  ///< when the newest message was made
        std::int64_t silentSinceNs, countedUntilNs;
        std::int32_t receiver;
        std::int16_t bin;
        bool wasHeard;
    };

    struct Sums {
        explicit Sums(int bits) : ramps(bits), gaps(bits) {}

        double timeNs = 0, staleNs = 0, area = 0;  ///< `area` is under the age's curve
        Histogram ramps;  ///< +1 where a stretch of rising age starts, and -1 where it ends
        Histogram gaps;
    };

    std::int16_t binOf(const Layout::Station* sender, const Layout::Station* receiver) const;
    void move(const Layout& layout, std::int32_t sender, std::vector<Link>& links);
    void follow(const Layout& layout, std::vector<Link>& links, const LinkEvent* event, const LinkEvent* end);
    void hear(Link& link, const LinkEvent& event);
    void close(Link& link, std::int64_t timeNs);
    void countAge(Link& link, std::int64_t untilNs);
    void countGap(const Link& link, std::int64_t endNs, bool isWhole);
    Sums& sumsOf(int bin);

    AgeSettings settings;
    std::vector<std::vector<Link>> linksBySender;
    std::vector<Sums> sums;  ///< up to the farthest bin that was used
    // These two are working space for one sender.
    std::vector<std::int32_t> rows;  ///< in its links, by receiver; -1 for all others
    std::vector<std::int32_t> candidates;
};

}  // namespace ers_bridge
