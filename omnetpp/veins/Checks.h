#pragma once

namespace ers_bridge {

/// Throws unless simulated time counts picoseconds. Veins gives its 802.11p times as such counts,
/// and only its debug build checks that.
void requirePicoseconds();

/// From now on, a TraCI command ends the program with a message, and not with a bare crash.
/// The commands are not virtual and go through null pointers, so only the fault can be caught.
void explainTraciCommands();

}  // namespace ers_bridge
