#include "channel/buildings.h"

#include <algorithm>
#include <cmath>

namespace ers_bridge {
namespace {

constexpr double seamM = 0.2;  // a narrower gap between the prisms of a building comes from rounding

}  // namespace

Buildings::Buildings(std::vector<Building> buildings) : buildings_(std::move(buildings)), lastQuery_(buildings_.size())
{
    if (empty())
        return;
    const auto extend = [](Box& box, const Corner& corner) {
        for (const int axis : {0, 1}) {
            box.low[axis] = std::min(box.low[axis], corner[axis]);
            box.high[axis] = std::max(box.high[axis], corner[axis]);
        }
    };
    bounds_ = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    boxes_.assign(buildings_.size(), bounds_);
    for (std::size_t number = 0; number < boxes_.size(); ++number)
        for (const Prism& prism : buildings_[number])
            for (const Corners& ring : prism.rings)
                for (const Corner& corner : ring) {
                    extend(boxes_[number], corner);
                    extend(bounds_, corner);
                }
    const Corner size = {bounds_.high[0] - bounds_.low[0], bounds_.high[1] - bounds_.low[1]};
    cellSize_ = std::max({40.0, size[0] / 1000, size[1] / 1000});
    cellCounts_ = {static_cast<int>(size[0] / cellSize_) + 1, static_cast<int>(size[1] / cellSize_) + 1};
    cells_.resize(static_cast<std::size_t>(cellCounts_[0]) * cellCounts_[1]);
    for (std::uint32_t number = 0; number < boxes_.size(); ++number) {
        const Box& box = boxes_[number];
        for (int column = cellOf(box.low[0], 0); column <= cellOf(box.high[0], 0); ++column)
            for (int row = cellOf(box.low[1], 1); row <= cellOf(box.high[1], 1); ++row)
                cells_[column * cellCounts_[1] + row].push_back(number);
    }
}

bool Buildings::hasWallBetween(const Viewpoint& from, const Viewpoint& to)
{
    bool found = false;
    const auto isClear = [&](const Obstruction& obstruction) {
        found = obstruction.walls > 0;
        return !found;
    };
    // A corner on the line counts as being to its right, so only both directions find every one that is touched.
    trace(from, to, isClear);
    if (!found)
        trace(to, from, isClear);
    return found;
}

bool Buildings::hasWallBetween(const Viewpoint& from, const Viewpoint& to, std::uint32_t& suspect)
{
    const Corner way = {to.place[0] - from.place[0], to.place[1] - from.place[1]};
    if (boxes_.at(suspect).straddles(from.place, way) && obstructionOf(buildings_[suspect], from, to).walls > 0)
        return true;
    if (!hasWallBetween(from, to))
        return false;
    suspect = visited_;
    return true;
}

Obstruction Buildings::obstructionOf(const Building& building, const Viewpoint& from, const Viewpoint& to)
{
    Corner way = {to.place[0] - from.place[0], to.place[1] - from.place[1]};
    if (way[0] == 0 && way[1] == 0)
        way[0] = 1e-12;  // a line straight up needs a direction too
    Obstruction found;
    bool hasHeight = false;
    spans_.clear();
    for (const Prism& prism : building) {
        findCrossings(prism, from.place, way);
        if (crossings_.empty())
            continue;
        hasHeight |= std::isfinite(prism.topM);
        const Span level = betweenHeights(prism, from, to);
        if (prism.isWall) {
            for (const double crossing : crossings_)
                if (crossing > level.enter && crossing < level.leave)
                    ++found.walls;
            continue;
        }
        for (std::size_t i = 0; i + 1 < crossings_.size(); i += 2) {
            const Span span = {std::max(crossings_[i], level.enter), std::min(crossings_[i + 1], level.leave)};
            if (span.enter <= span.leave)
                spans_.push_back(span);
        }
    }
    if (spans_.empty())
        return found;

    // A building of unknown height is two-dimensional.
    const double rise = hasHeight ? to.groundZ + to.heightM - (from.groundZ + from.heightM) : 0;
    const bool hasParts = building.size() > 1;
    const double length = std::sqrt(way[0] * way[0] + way[1] * way[1] + rise * rise);
    if (hasParts)
        std::sort(spans_.begin(), spans_.end(), [](const Span& a, const Span& b) { return a.enter < b.enter; });
    for (std::size_t i = 0; i < spans_.size();) {
        Span span = spans_[i++];
        while (hasParts && i < spans_.size() && (spans_[i].enter - span.leave) * length < seamM)
            span.leave = std::max(span.leave, spans_[i++].leave);
        if (span.enter > 0)
            ++found.walls;
        if (span.leave < 1)
            ++found.walls;
        found.metres += (span.leave - span.enter) * length;
    }
    return found;
}

/// Finds where the endless line crosses the prism's sides, as shares of `way`. It is inside between each pair.
inline void Buildings::findCrossings(const Prism& prism, const Corner& from, const Corner& way)
{
    const auto sideOf = [&](const Corner& corner) {
        return way[0] * (corner[1] - from[1]) - way[1] * (corner[0] - from[0]);
    };
    const double squaredLength = way[0] * way[0] + way[1] * way[1];
    crossings_.clear();
    for (const Corners& ring : prism.rings) {
        const Corner* previous = prism.isWall ? &ring.front() : &ring.back();
        double previousSide = sideOf(*previous);
        for (const Corner& corner : ring) {
            const double side = sideOf(corner);
            if ((previousSide > 0) != (side > 0)) {
                const double along = previousSide / (previousSide - side);
                const double x = (*previous)[0] - from[0] + along * (corner[0] - (*previous)[0]);
                const double y = (*previous)[1] - from[1] + along * (corner[1] - (*previous)[1]);
                crossings_.push_back((x * way[0] + y * way[1]) / squaredLength);
            }
            previous = &corner;
            previousSide = side;
        }
    }
    if (crossings_.size() > 2)
        std::sort(crossings_.begin(), crossings_.end());
    else if (crossings_.size() == 2 && crossings_[1] < crossings_[0])
        std::swap(crossings_[0], crossings_[1]);
}

/// Returns the part of the line that is above the prism's bottom and below its top. With none, it leaves before it
/// enters.
inline Buildings::Span Buildings::betweenHeights(const Prism& prism, const Viewpoint& from, const Viewpoint& to)
{
    const auto heightOf = [&](const Viewpoint& end) {
        return std::isnan(prism.groundZ) ? end.heightM : end.groundZ + end.heightM - prism.groundZ;
    };
    const double start = heightOf(from), end = heightOf(to);
    const double lowest = std::min(start, end), highest = std::max(start, end);
    if (lowest >= prism.topM || highest < prism.bottomM)
        return {1, 0};
    if (lowest >= prism.bottomM && highest <= prism.topM)
        return {0, 1};
    const double atBottom = (prism.bottomM - start) / (end - start), atTop = (prism.topM - start) / (end - start);
    return {std::max(0.0, std::min(atBottom, atTop)), std::min(1.0, std::max(atBottom, atTop))};
}

}  // namespace ers_bridge
