#pragma once

#define CUDA_MCP_VERSION "0.1.0"
