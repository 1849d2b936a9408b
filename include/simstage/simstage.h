// All of simstage's public interface. docs/installing.md says where to start.
#ifndef SIMSTAGE_SIMSTAGE_H
#define SIMSTAGE_SIMSTAGE_H

#include "simstage/batch.h"
#include "simstage/cable.h"
#include "simstage/check.h"
#include "simstage/document.h"
#include "simstage/findings.h"
#include "simstage/inspect.h"
#include "simstage/layout.h"
#include "simstage/modelica.h"
#include "simstage/physics.h"
#include "simstage/pose.h"
#include "simstage/prepare.h"
#include "simstage/prim.h"
#include "simstage/probe.h"
#include "simstage/render.h"
#include "simstage/server.h"
#include "simstage/stage.h"
#include "simstage/task.h"
#include "simstage/test.h"
#include "simstage/twin.h"
#include "simstage/version.h"
#include "simstage/world.h"

#endif
