#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace ers_bridge {

using Corner = std::array<double, 2>;
using Corners = std::vector<Corner>;

/// A footprint between two heights. ers_bridge/channel/_buildings.py explains the fields.
struct Prism {
    std::vector<Corners> rings;
    bool isWall;
    double bottomM, topM, groundZ;
};

/// The prisms of one building may touch and overlap, and have no walls where they do.
using Building = std::vector<Prism>;

/// One end of a line of sight.
struct Viewpoint {
    Corner place;
    double groundZ, heightM;
};

/// What a line passes through.
struct Obstruction {
    int walls = 0;  ///< a roof counts as one
    double metres = 0;  ///< indoors
};

/// Finds the buildings on a line, for the channel and for sensors.
class Buildings {
public:
    explicit Buildings(std::vector<Building> buildings);

    bool empty() const { return buildings_.empty(); }

    /// Calls `visit` with the Obstruction of each building along the line, until that returns false.
    template <typename Visit>
    void trace(const Viewpoint& from, const Viewpoint& to, Visit visit);

    /// A wall that the line only touches counts too.
    bool hasWallBetween(const Viewpoint& from, const Viewpoint& to);

    /// The same, but it tries the building `suspect` first, and leaves there the one that it finds.
    bool hasWallBetween(const Viewpoint& from, const Viewpoint& to, std::uint32_t& suspect);

private:
    struct Box {
        Corner low, high;

        /// Tells whether it has corners on both sides of the endless line.
        bool straddles(const Corner& from, const Corner& way) const
        {
            const double south = way[0] * (low[1] - from[1]), north = way[0] * (high[1] - from[1]);
            const double west = way[1] * (low[0] - from[0]), east = way[1] * (high[0] - from[0]);
            return std::max(south, north) >= std::min(west, east) && std::min(south, north) <= std::max(west, east);
        }
    };

    /// A part of a line, which runs from 0 to 1.
    struct Span {
        double enter, leave;
    };

    int cellOf(double coordinate, int axis) const
    {
        return static_cast<int>(std::clamp((coordinate - bounds_.low[axis]) / cellSize_, 0.0, cellCounts_[axis] - 1.0));
    }

    Obstruction obstructionOf(const Building& building, const Viewpoint& from, const Viewpoint& to);
    void findCrossings(const Prism& prism, const Corner& from, const Corner& way);
    static Span betweenHeights(const Prism& prism, const Viewpoint& from, const Viewpoint& to);

    std::vector<Building> buildings_;
    std::vector<Box> boxes_;  // by building
    Box bounds_{};
    double cellSize_ = 1;
    std::array<int, 2> cellCounts_{};
    std::vector<std::vector<std::uint32_t>> cells_;  // the buildings that touch each cell of a grid
    std::vector<std::uint64_t> lastQuery_;  // by building, so that one in several cells counts once
    std::uint64_t query_ = 0;
    std::uint32_t visited_ = 0;  // the building at which the last trace stopped
    std::vector<double> crossings_;
    std::vector<Span> spans_;
};

template <typename Visit>
void Buildings::trace(const Viewpoint& from, const Viewpoint& to, Visit visit)
{
    if (empty())
        return;
    ++query_;
    const auto [fromX, fromY] = from.place;
    const auto [toX, toY] = to.place;
    const int lastColumn = cellOf(toX, 0), stepX = toX < fromX ? -1 : 1, stepY = toY < fromY ? -1 : 1;
    const Corner way = {toX - fromX, toY - fromY};
    int firstRow = cellOf(fromY, 1);
    // Walk along the line, one column of cells at a time.
    for (int column = cellOf(fromX, 0);; column += stepX) {
        const double edge = bounds_.low[0] + (stepX > 0 ? column + 1 : column) * cellSize_;
        const double leaveY = column == lastColumn ? toY : fromY + (edge - fromX) / way[0] * way[1];
        const int lastRow = cellOf(leaveY, 1);
        for (int row = firstRow; (lastRow - row) * stepY >= 0; row += stepY)
            for (const std::uint32_t number : cells_[column * cellCounts_[1] + row]) {
                if (lastQuery_[number] == query_)
                    continue;
                lastQuery_[number] = query_;
                visited_ = number;
                const bool isNear = boxes_[number].straddles(from.place, way);
                if (!visit(isNear ? obstructionOf(buildings_[number], from, to) : Obstruction()))
                    return;
            }
        if (column == lastColumn)
            return;
        firstRow = lastRow;
    }
}

}  // namespace ers_bridge
