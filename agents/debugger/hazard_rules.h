// The finding for each kind of hazard.
#pragma once

#include "agents/scene.h"

// `all` are the run's, which may bear on the repair.
Finding finding_of_hazard(const Scene *scene, const Hazard *hazard, Hazards all);
Finding finding_of_race(const Scene *scene, const Hazard *hazard, Hazards all);

// "reads", "writes", ...
const char *deed_verb(Actor actor, bool is_past);
