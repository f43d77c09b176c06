#pragma once

#include <omnetpp.h>

#include <algorithm>
#include <cmath>

namespace ers_bridge {

/// The path loss, shadowing and fading of the built-in radio, from a module's parameters and its random numbers.
/// ers_bridge/radio/_path_loss.py gives the lines.
class Channel {
public:
    explicit Channel(const omnetpp::cComponent& owner)
        : owner_(owner),
          near_(lineOf("near")),
          far_(lineOf("far")),
          least_(lineOf("least")),
          breakpoint_(owner.par("breakpoint")),
          nearest_(owner.par("nearest")),
          shadowing_(owner.par("shadowing")),
          nakagami_(owner.par("nakagami"))
    {
    }

    /// Draws the factor by which one signal's power changes over this distance.
    double drawGain(double metres) const
    {
        metres = std::max(nearest_, metres);
        const double decades = std::log10(metres);
        const double loss = std::max((metres < breakpoint_ ? near_ : far_).at(decades), least_.at(decades));
        const double fading = nakagami_ > 0 ? owner_.gamma_d(nakagami_, 1 / nakagami_) : 1;
        return fading * std::pow(10, ((shadowing_ > 0 ? owner_.normal(0, shadowing_) : 0) - loss) / 10);
    }

private:
    struct Line {
        double intercept, slope;

        double at(double decades) const { return intercept + slope * decades; }
    };

    Line lineOf(const std::string& name) const
    {
        return {owner_.par((name + "Intercept").c_str()), owner_.par((name + "Slope").c_str())};
    }

    const omnetpp::cComponent& owner_;
    Line near_, far_, least_;
    double breakpoint_, nearest_, shadowing_, nakagami_;
};

}  // namespace ers_bridge
