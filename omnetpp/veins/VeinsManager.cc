#include <veins/modules/obstacle/ObstacleControl.h>

#include <set>

#include "../client/Text.h"
#include "../modules/BridgeManager.h"
#include "../modules/Connection.h"
#include "Checks.h"
#include "Playground.h"

using namespace omnetpp;

namespace ers_bridge {

/// A BridgeManager that keeps to Veins' playground and loads buildings. See VeinsManager.ned.
class VeinsManager : public BridgeManager {
protected:
    // ObstacleControl empties itself in stage 1, so the buildings come in stage 2.
    int numInitStages() const override { return 3; }
    void initialize(int stage) override;
    bool admits(const VehicleInfo& info, const Pose& pose) override;

    using BridgeManager::initialize;

private:
    void loadBuildings(const cXMLElement& root);

    std::optional<Playground> playground_;
    bool warned_ = false;
};

Define_Module(VeinsManager);

namespace {

std::string attribute(const cXMLElement& element, const char* name)
{
    return opp_nulltoempty(element.getAttribute(name));
}

[[noreturn]] void refuse(const cXMLElement& polygon, const std::string& problem)
{
    throw cRuntimeError("The building %s at %s %s", inQuotes(attribute(polygon, "id")).c_str(),
                        std::string(polygon.getSourceLocation()).c_str(), problem.c_str());
}

std::vector<veins::Coord> readShape(const cXMLElement& polygon, const Transform& transform)
{
    const std::string geo = attribute(polygon, "geo");
    if (!geo.empty() && geo != "0" && geo != "false")
        refuse(polygon, "is in longitude and latitude. Convert it to metres with polyconvert --net-file");
    std::vector<veins::Coord> shape;
    std::istringstream points(attribute(polygon, "shape"));
    for (std::string point; points >> point;) {
        std::istringstream numbers(point);
        Pose corner;
        char comma = 0;
        bool valid = numbers >> corner.x >> comma >> corner.y && comma == ',';
        if (valid && !numbers.eof())
            valid = numbers >> comma >> corner.z && comma == ',' && numbers.eof();
        if (!valid)
            refuse(polygon, "has the point " + inQuotes(point) + ". Write each as x,y");
        corner = transform(corner);
        shape.emplace_back(corner.x, corner.y);
    }
    if (shape.size() < 2)
        refuse(polygon, "has fewer than two points. Give it a shape, or remove it");
    return shape;
}

}  // namespace

void VeinsManager::initialize(int stage)
{
    if (stage == 0) {
        requirePicoseconds();
        BridgeManager::initialize();
    }
    if (stage != 2)
        return;
    const double margin = par("playgroundMargin");
    if (!(margin >= 0))
        throw cRuntimeError("playgroundMargin must not be negative, but is %g m", margin);
    playground_.emplace(margin);
    loadBuildings(*par("buildings").xmlValue());
}

bool VeinsManager::admits(const VehicleInfo& info, const Pose& pose)
{
    if (playground_->contains(pose))
        return true;
    if (!std::exchange(warned_, true))
        warn("at t=" + simTime().str() + " s, vehicle " + inQuotes(info.id) + " " + playground_->remedy(pose) +
             ". Vehicles are left out while they are outside; the scalar posesLeftOut counts this");
    return false;
}

void VeinsManager::loadBuildings(const cXMLElement& root)
{
    const cXMLElementList polygons = root.getElementsByTagName("poly");
    if (polygons.empty())
        return;
    veins::ObstacleControl* obstacles = veins::ObstacleControlAccess().getIfExists();
    if (!obstacles)
        throw cRuntimeError("Buildings need an ObstacleControl named 'obstacles' in the network");

    const Transform transform = Transform::of(*this);
    std::set<std::string> otherTypes;  // a map also has parks and rivers
    int loaded = 0;
    for (const cXMLElement* polygon : polygons) {
        const std::string type = attribute(*polygon, "type");
        if (obstacles->isTypeSupported(type)) {
            obstacles->addFromTypeAndShape(attribute(*polygon, "id"), type, readShape(*polygon, transform));
            ++loaded;
        }
        else {
            otherTypes.insert(type);
        }
    }
    std::string names;
    for (const std::string& type : otherTypes)
        names += (names.empty() ? "" : ", ") + inQuotes(type);
    if (loaded == 0)
        throw cRuntimeError("No polygon in 'buildings' has a type with an attenuation. Add one of %s to the "
                            "parameter obstacles.obstacles",
                            names.c_str());
    if (!otherTypes.empty())
        warn("polygons of type " + names + " block no signal, because obstacles.obstacles gives them no attenuation");
    recordScalar("buildingsLoaded", loaded);
}

}  // namespace ers_bridge
