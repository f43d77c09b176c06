#include "buildings.h"

#include <algorithm>
#include <cmath>

namespace ers_bridge {

Buildings::Buildings(std::vector<Outline> outlines, double wallDb, double metreDb)
    : outlines_(std::move(outlines)), wallDb_(wallDb), metreDb_(metreDb), lastQuery_(outlines_.size())
{
    if (outlines_.empty())
        return;
    std::vector<Box> boxes;
    bounds_ = {outlines_[0].at(0), outlines_[0].at(0)};
    for (const Outline& outline : outlines_) {
        Box& box = boxes.emplace_back(Box{outline.at(0), outline.at(0)});
        for (const Corner& corner : outline)
            for (Box* grown : {&box, &bounds_})
                for (const int axis : {0, 1}) {
                    grown->low[axis] = std::min(grown->low[axis], corner[axis]);
                    grown->high[axis] = std::max(grown->high[axis], corner[axis]);
                }
    }
    const Corner size = {bounds_.high[0] - bounds_.low[0], bounds_.high[1] - bounds_.low[1]};
    cellSize_ = std::max({40.0, size[0] / 1000, size[1] / 1000});
    cellCounts_ = {static_cast<int>(size[0] / cellSize_) + 1, static_cast<int>(size[1] / cellSize_) + 1};
    cells_.resize(static_cast<std::size_t>(cellCounts_[0]) * cellCounts_[1]);
    for (std::uint32_t number = 0; number < boxes.size(); ++number) {
        const Box& box = boxes[number];
        for (int x = cellOf(box.low[0], 0); x <= cellOf(box.high[0], 0); ++x)
            for (int y = cellOf(box.low[1], 1); y <= cellOf(box.high[1], 1); ++y)
                cells_[x * cellCounts_[1] + y].push_back(number);
    }
}

int Buildings::cellOf(double coordinate, int axis) const
{
    return static_cast<int>(std::clamp((coordinate - bounds_.low[axis]) / cellSize_, 0.0, cellCounts_[axis] - 1.0));
}

double Buildings::lossDb(const Corner& from, const Corner& to, double enoughDb)
{
    ++query_;
    const Corner way = {to[0] - from[0], to[1] - from[1]};
    const int last = cellOf(to[0], 0), stepX = way[0] < 0 ? -1 : 1, stepY = way[1] < 0 ? -1 : 1;
    double loss = 0, enterY = from[1];
    // Walk along the line, one column of cells at a time.
    for (int x = cellOf(from[0], 0);; x += stepX) {
        const double edge = bounds_.low[0] + (x + (stepX > 0)) * cellSize_;
        const double leaveY = x == last ? to[1] : from[1] + (edge - from[0]) / way[0] * way[1];
        for (int y = cellOf(enterY, 1), end = cellOf(leaveY, 1); (end - y) * stepY >= 0; y += stepY)
            for (const std::uint32_t number : cells_[x * cellCounts_[1] + y]) {
                if (lastQuery_[number] == query_)
                    continue;
                lastQuery_[number] = query_;
                if ((loss += lossThrough(outlines_[number], from, way)) > enoughDb)
                    return loss;
            }
        if (x == last)
            return loss;
        enterY = leaveY;
    }
}

double Buildings::lossThrough(const Outline& outline, const Corner& from, const Corner& way)
{
    // Find where the whole line crosses walls, as shares of the way. It is inside between each pair.
    const auto side = [&](const Corner& corner) {
        return way[0] * (corner[1] - from[1]) - way[1] * (corner[0] - from[0]);
    };
    const double squaredLength = way[0] * way[0] + way[1] * way[1];
    crossings_.clear();
    const Corner* previous = &outline.back();
    double previousSide = side(*previous);
    for (const Corner& corner : outline) {
        const double thisSide = side(corner);
        if ((previousSide > 0) != (thisSide > 0)) {
            const double along = previousSide / (previousSide - thisSide);
            const double x = (*previous)[0] - from[0] + along * (corner[0] - (*previous)[0]);
            const double y = (*previous)[1] - from[1] + along * (corner[1] - (*previous)[1]);
            crossings_.push_back((x * way[0] + y * way[1]) / squaredLength);
        }
        previous = &corner;
        previousSide = thisSide;
    }
    std::sort(crossings_.begin(), crossings_.end());
    double loss = 0;
    for (std::size_t i = 0; i + 1 < crossings_.size(); i += 2) {
        const double enter = crossings_[i], leave = crossings_[i + 1];
        const double inside = std::min(leave, 1.0) - std::max(enter, 0.0);
        if (inside >= 0)
            loss += wallDb_ * ((enter > 0) + (leave < 1)) + metreDb_ * inside * std::sqrt(squaredLength);
    }
    return loss;
}

}  // namespace ers_bridge
