#pragma once

#include "analysis/task/phrase.h"

namespace xiyi::task {

// Whether a description, its asides erased, asks for a choice among classes.
bool AsksForClass(const Phrase& description);

// Whether it lets a text have several classes. Asides count here.
bool AllowsSeveralClasses(const Phrase& description);

}  // namespace xiyi::task
