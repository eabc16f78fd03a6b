#pragma once

// Included first in sanitizer builds. Abseil and protobuf lay out their containers differently under
// a sanitizer, but their libraries were built without one.
#include <absl/base/config.h>

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
