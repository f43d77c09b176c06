#include "ModuleFactory.h"

#include <algorithm>
#include <cctype>

#include "../client/Text.h"

using namespace omnetpp;

namespace ers_bridge {
namespace {

cModuleType* findType(const std::string& name, const char* parameter)
{
    cModuleType* type = cModuleType::find(name.c_str());
    if (!type)
        throw cRuntimeError("%s names the module type %s, which is not known. Give its full name, with its "
                            "package, and put its folder on the NED path",
                            parameter, inQuotes(name).c_str());
    return type;
}

/// OMNeT++ takes any text for a module's name, and then cannot match it in paths and ini files.
bool isNedName(const std::string& name)
{
    return !name.empty() && !std::isdigit(static_cast<unsigned char>(name.front())) &&
           std::all_of(name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

/// Sets the value itself. Parsing it would take a user's text for an expression.
void setIfDeclared(cModule& module, const char* parameter, const std::string& text)
{
    if (module.hasPar(parameter))
        module.par(parameter).setStringValue(text);
}

}  // namespace

ModuleFactory::ModuleFactory(const cModule& manager)
    : parent_(manager.getParentModule()),
      vectorName_(manager.par("vehicleModuleName").stdstringValue()),
      defaultType_(findType(manager.par("vehicleModuleType").stdstringValue(), "vehicleModuleType"))
{
    if (!isNedName(vectorName_))
        throw cRuntimeError("vehicleModuleName must be a NED name, such as \"node\", not %s",
                            inQuotes(vectorName_).c_str());
    constexpr char wrongMap[] = "vehicleModuleTypeMap must map text to text, such as {\"bus\": \"my.Bus\"}";
    const auto* map = dynamic_cast<const cValueMap*>(manager.par("vehicleModuleTypeMap").objectValue());
    if (!map)
        throw cRuntimeError("%s", wrongMap);
    for (const auto& [vehicleType, moduleType] : map->getFields()) {
        if (moduleType.getType() != cValue::STRING)
            throw cRuntimeError("%s", wrongMap);
        types_[vehicleType] = findType(moduleType.stdstringValue(), "vehicleModuleTypeMap");
    }
}

cModule* ModuleFactory::build(const VehicleInfo& info)
{
    const char* name = vectorName_.c_str();
    if (!parent_->hasSubmoduleVector(name))
        parent_->addSubmoduleVector(name, 0);
    const int index = parent_->getSubmoduleVectorSize(name);
    parent_->setSubmoduleVectorSize(name, index + 1);
    if (firstIndex_ < 0)
        firstIndex_ = index;

    const auto mapped = types_.find(info.type);
    cModule* module = (mapped == types_.end() ? defaultType_ : mapped->second)->create(name, parent_, index);
    setIfDeclared(*module, "vehicleId", info.id);
    setIfDeclared(*module, "vehicleType", info.type);
    module->finalizeParameters();
    // The label goes here and not into the display string, where $ ; and , have a meaning.
    if (opp_isempty(module->getDisplayName()))
        module->setDisplayName(info.id.c_str());
    module->buildInside();
    return module;
}

std::vector<cModule*> ModuleFactory::modules() const
{
    std::vector<cModule*> found;
    const int end = firstIndex_ < 0 ? firstIndex_ : parent_->getSubmoduleVectorSize(vectorName_.c_str());
    for (int index = firstIndex_; index < end; ++index)
        if (cModule* module = parent_->getSubmodule(vectorName_.c_str(), index))
            found.push_back(module);
    return found;
}

}  // namespace ers_bridge
