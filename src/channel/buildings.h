#pragma once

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

    /// Calls `visit` with the Obstruction of each building on the line, until that returns false.
    template <typename Visit>
    void trace(const Viewpoint& from, const Viewpoint& to, Visit visit);

    bool hasWallBetween(const Viewpoint& from, const Viewpoint& to);

private:
    struct Box {
        Corner low, high;
    };

    /// A part of a line, which runs from 0 to 1.
    struct Span {
        double enter, leave;
    };

    int cellOf(double coordinate, int axis) const;
    Obstruction obstructionOf(const Building& building, const Viewpoint& from, const Viewpoint& to);
    void findCrossings(const Prism& prism, const Corner& from, const Corner& way);
    static Span betweenHeights(const Prism& prism, const Viewpoint& from, const Viewpoint& to);

    std::vector<Building> buildings_;
    Box bounds_{};
    double cellSize_ = 1;
    std::array<int, 2> cellCounts_{};
    std::vector<std::vector<std::uint32_t>> cells_;  // the buildings that touch each cell of a grid
    std::vector<std::uint64_t> lastQuery_;  // by building, so that one in several cells counts once
    std::uint64_t query_ = 0;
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
    double enterY = fromY;
    // Walk along the line, one column of cells at a time.
    for (int column = cellOf(fromX, 0);; column += stepX) {
        const double edge = bounds_.low[0] + (stepX > 0 ? column + 1 : column) * cellSize_;
        const double leaveY = column == lastColumn ? toY : fromY + (edge - fromX) / (toX - fromX) * (toY - fromY);
        for (int row = cellOf(enterY, 1), lastRow = cellOf(leaveY, 1); (lastRow - row) * stepY >= 0; row += stepY)
            for (const std::uint32_t number : cells_[column * cellCounts_[1] + row]) {
                if (lastQuery_[number] == query_)
                    continue;
                lastQuery_[number] = query_;
                if (!visit(obstructionOf(buildings_[number], from, to)))
                    return;
            }
        if (column == lastColumn)
            return;
        enterY = leaveY;
    }
}

}  // namespace ers_bridge
