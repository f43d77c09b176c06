#pragma once

#include <omnetpp.h>

#include <vector>

namespace ers_bridge {

/// `module` and the modules inside it, at any depth, that are a `Part`.
template <typename Part>
std::vector<Part*> findParts(omnetpp::cModule* module)
{
    std::vector<Part*> parts;
    if (auto* part = dynamic_cast<Part*>(module))
        parts.push_back(part);
    for (omnetpp::cModule::SubmoduleIterator it(module); !it.end(); ++it)
        for (Part* part : findParts<Part>(*it))
            parts.push_back(part);
    return parts;
}

/// The one `Part` in `module`, or null if it has none. `name` is for the error if it has several.
template <typename Part>
Part* findPart(omnetpp::cModule* module, const char* name)
{
    const std::vector<Part*> parts = findParts<Part>(module);
    if (parts.size() > 1)
        throw omnetpp::cRuntimeError("%s has %zu modules that are a %s. Keep only one", module->getNedTypeName(),
                                     parts.size(), name);
    return parts.empty() ? nullptr : parts.front();
}

}  // namespace ers_bridge
