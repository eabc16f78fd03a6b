#pragma once

// All of xiyi's C++ interface.
#include "xiyi/analyzer.h"
#include "xiyi/onnx.h"
#include "xiyi/predictor.h"
#include "xiyi/transcript.h"
#include "xiyi/translator.h"
