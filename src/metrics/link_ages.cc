#include "link_ages.h"

#include <cmath>

namespace ers_bridge {

namespace {

constexpr double percentile = 0.95;

double squaredDistance(const Layout::Station& one, const Layout::Station& other)
{
    const double x = one.x - other.x, y = one.y - other.y, z = one.z - other.z;
    return x * x + y * y + z * z;
}

/// The time that was spent below an age is a sum of ramps, and is exact at each cell's end.
double percentileOfAge(const Histogram& ramps, double timeNs)
{
    double slope = 0, offset = 0, lastAge = 0, lastBelow = 0;
    for (std::size_t i = 0; i < ramps.all().size(); ++i) {
        slope += ramps.all()[i].count;
        offset += ramps.all()[i].sum;
        const double age = ramps.endOf(i), below = slope * age - offset;
        if (below >= percentile * timeNs)
            return lastAge + (age - lastAge) * (percentile * timeNs - lastBelow) / (below - lastBelow);
        lastAge = age;
        lastBelow = below;
    }
    return NAN;
}

/// The values in one cell are taken to be their mean.
double percentileOfGap(const Histogram& gaps, double count)
{
    double below = 0;
    for (const Histogram::Cell& cell : gaps.all()) {
        below += cell.count;
        if (below >= percentile * count)
            return cell.sum / cell.count;
    }
    return NAN;
}

}  // namespace

Layout::Layout(std::int64_t startNs, const std::vector<Placement>& placements, const std::vector<char>& measured,
               std::vector<std::int32_t> hearers)
    : startNs(startNs), hearers(std::move(hearers))
{
    double west = INFINITY, east = -INFINITY, south = INFINITY, north = -INFINITY;
    for (const Placement& place : placements) {
        west = std::min(west, place.x);
        east = std::max(east, place.x);
        south = std::min(south, place.y);
        north = std::max(north, place.y);
    }
    for (std::size_t i = 0; i < placements.size(); ++i) {
        const Placement& place = placements[i];
        const double along = east - west > north - south ? place.x : place.y;
        if (std::isfinite(along))
            stations.push_back({place.x, place.y, place.z, along, place.station, measured.at(i) != 0});
    }
    std::stable_sort(stations.begin(), stations.end(), [](auto& a, auto& b) { return a.along < b.along; });
    for (std::size_t i = 0; i < stations.size(); ++i) {
        const std::size_t number = stations[i].number;
        rows.resize(std::max(rows.size(), number + 1), -1);
        rows.at(number) = std::int32_t(i);
    }
}

const Layout::Station* Layout::find(std::int32_t number) const
{
    return std::size_t(number) < rows.size() && rows[number] >= 0 ? &stations[rows[number]] : nullptr;
}

std::pair<Layout::Iterator, Layout::Iterator> Layout::around(const Station& centre, double metres) const
{
    const double margin = metres * 1.001;  // so that rounding loses none at the very edge
    const auto isBefore = [&](const Station& other) { return centre.along - other.along > margin; };
    const auto isNotPast = [&](const Station& other) { return other.along - centre.along <= margin; };
    return {std::partition_point(stations.begin(), stations.end(), isBefore),
            std::partition_point(stations.begin(), stations.end(), isNotPast)};
}

void LinkAges::add(const Layout& layout, const std::vector<LinkEvent>& events)
{
    if (linksBySender.size() < layout.numbers())
        linksBySender.resize(layout.numbers());
    const LinkEvent *event = events.data(), *const last = event + events.size();
    // A sender's links are moved and followed in one go, while they are in the processor's cache.
    for (std::int32_t sender = 0; std::size_t(sender) < linksBySender.size(); ++sender) {
        std::vector<Link>& links = linksBySender[sender];
        move(layout, sender, links);
        event = std::find_if(event, last, [&](auto& other) { return other.sender >= sender; });
        const auto end = std::find_if(event, last, [&](auto& other) { return other.sender != sender; });
        if (event != end)
            follow(layout, links, event, end);
        if (links.empty())
            links.shrink_to_fit();
        event = end;
    }
}

void LinkAges::finish(std::int64_t endNs)
{
    for (auto& links : linksBySender)
        for (Link& link : links)
            close(link, endNs);
    linksBySender.clear();
}

std::array<double, 7> LinkAges::figures(int first, int end) const
{
    Sums all(settings.bits);
    for (int bin = first; bin < std::min(end, int(sums.size())); ++bin) {
        all.timeNs += sums[bin].timeNs;
        all.staleNs += sums[bin].staleNs;
        all.area += sums[bin].area;
        all.ramps.add(sums[bin].ramps);
        all.gaps.add(sums[bin].gaps);
    }
    double gaps = 0, gapsNs = 0;
    for (const Histogram::Cell& cell : all.gaps.all()) {
        gaps += cell.count;
        gapsNs += cell.sum;
    }
    return {gaps,
            all.area / all.timeNs / 1e9,
            percentileOfAge(all.ramps, all.timeNs) / 1e9,
            gapsNs / gaps / 1e9,
            percentileOfGap(all.gaps, gaps) / 1e9,
            all.timeNs / 1e9,
            all.staleNs / all.timeNs};
}

/// As Measure.bins_of: a bin includes its far end.
inline std::int16_t LinkAges::binOf(const Layout::Station* sender, const Layout::Station* receiver) const
{
    if (!sender || !receiver || sender == receiver)
        return outOfRange;
    const double square = squaredDistance(*sender, *receiver);
    if (square > settings.maxM * settings.maxM * 1.001)
        return outOfRange;  // most are, and need no root
    const double metres = std::sqrt(square);
    if (!(metres <= settings.maxM))
        return outOfRange;
    if (!sender->isMeasured)
        return notMeasured;
    if (settings.bins == 1)
        return 0;
    const double widths = metres / settings.binM;
    const int whole = int(widths);
    return std::int16_t(std::clamp(whole == widths ? whole - 1 : whole, 0, settings.bins - 1));
}

void LinkAges::move(const Layout& layout, std::int32_t sender, std::vector<Link>& links)
{
    const Layout::Station* const from = layout.find(sender);
    // Most links are still well inside their bin. Gathering the others first takes no branch and no root.
    candidates.resize(links.size() + 1);
    std::size_t count = 0;
    const double binM = settings.binM, maxM = settings.maxM;
    for (std::size_t i = 0; i < links.size(); ++i) {
        const Layout::Station* const to = layout.find(links[i].receiver);
        const double square = from && from->isMeasured && to ? squaredDistance(*from, *to) : NAN;
        const double near = links[i].bin * binM, far = std::min(near + binM, maxM);
        candidates[count] = std::int32_t(i);
        count += !((square > near * near * (1 + 1e-9)) & (square < far * far * (1 - 1e-9)));
    }
    while (count--) {
        Link& link = links[candidates[count]];
        const std::int16_t bin = binOf(from, layout.find(link.receiver));
        if (bin == outOfRange) {
            close(link, layout.startNs);
            link = links.back();
            links.pop_back();
        }
        else if (bin != link.bin) {
            countAge(link, layout.startNs);
            link.bin = bin;
        }
    }
}

/// Takes the events of one sender.
void LinkAges::follow(const Layout& layout, std::vector<Link>& links, const LinkEvent* event, const LinkEvent* end)
{
    const Layout::Station* const sender = layout.find(event->sender);
    if (!sender)
        return;
    rows.resize(std::max(rows.size(), layout.numbers()), -1);
    for (std::size_t i = 0; i < links.size(); ++i)
        rows[links[i].receiver] = std::int32_t(i);

    const auto open = [&](const Layout::Station* receiver) {
        if (!receiver || rows[receiver->number] >= 0)
            return;
        if (const std::int16_t bin = binOf(sender, receiver); bin != outOfRange) {
            rows[receiver->number] = std::int32_t(links.size());
            links.push_back({event->madeNs, event->timeNs, event->timeNs, receiver->number, bin, false});
        }
    };
    for (bool hasBroadcast = false; event != end; ++event) {
        if (event->count) {
            candidates.resize(event->count + 1);
            std::size_t count = 0;
            for (std::int64_t i = event->first; i < event->first + event->count; ++i) {
                const std::size_t hearer = layout.hearers.at(i);
                candidates[count] = hearer < rows.size() ? rows[hearer] : -1;
                count += candidates[count] >= 0;
            }
            for (std::size_t i = 0; i < count; ++i)
                hear(links[candidates[i]], *event);
        }
        else if (event->receiver != everyone) {
            open(layout.find(event->receiver));
        }
        else if (!hasBroadcast) {
            hasBroadcast = true;
            // Gathering them first takes no branch, and most have a link already or are too far.
            const auto [first, last] = layout.around(*sender, settings.maxM);
            candidates.resize(last - first + 1);
            std::size_t count = 0;
            for (auto other = first; other != last; ++other) {
                const double x = other->x - sender->x, y = other->y - sender->y;
                candidates[count] = other->number;
                count += (x * x + y * y <= settings.maxM * settings.maxM * 1.001) & (rows[other->number] < 0);
            }
            for (std::size_t i = 0; i < count; ++i)
                open(layout.find(candidates[i]));
        }
    }
    for (const Link& link : links)
        rows[link.receiver] = -1;
}

inline void LinkAges::hear(Link& link, const LinkEvent& event)
{
    countAge(link, event.timeNs);
    countGap(link, event.timeNs, link.wasHeard);
    link.newestNs = std::max(link.newestNs, event.madeNs);  // one that was overtaken is no news
    link.silentSinceNs = event.timeNs;
    link.wasHeard = true;
}

void LinkAges::close(Link& link, std::int64_t timeNs)
{
    countAge(link, timeNs);
    countGap(link, timeNs, false);
}

inline void LinkAges::countAge(Link& link, std::int64_t untilNs)
{
    const std::int64_t fromNs = std::max(link.countedUntilNs, settings.afterNs);
    link.countedUntilNs = std::max(link.countedUntilNs, untilNs);
    if (link.bin == notMeasured || untilNs <= fromNs)
        return;
    const double first = double(fromNs - link.newestNs), last = double(untilNs - link.newestNs);
    Sums& own = sumsOf(link.bin);
    own.timeNs += last - first;
    own.area += (last - first) * (first + last) / 2;
    own.staleNs += std::max(0.0, last - std::max(first, double(settings.staleNs)));
    if (settings.bits) {
        own.ramps.add(first, 1);
        own.ramps.add(last, -1);
    }
}

/// A silence that the link's start or end has cut counts only if it is long: a short piece would lower the mean.
inline void LinkAges::countGap(const Link& link, std::int64_t endNs, bool isWhole)
{
    if (!settings.bits)
        return;
    const std::int64_t gapNs = endNs - link.silentSinceNs;
    if (link.bin != notMeasured && endNs >= settings.afterNs && (isWhole || gapNs > settings.staleNs))
        sumsOf(link.bin).gaps.add(double(gapNs), 1);
}

inline LinkAges::Sums& LinkAges::sumsOf(int bin)
{
    if (bin >= int(sums.size()))
        sums.resize(bin + 1, Sums(settings.bits));
    return sums[bin];
}

}  // namespace ers_bridge
