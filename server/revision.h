// The revisions of the Model Context Protocol.
#pragma once

typedef enum {
  REVISION_2024_11_05,
  REVISION_2025_03_26, // Adds tool annotations and progress messages.
  REVISION_2025_06_18, // Adds titles and structured content.
  REVISION_2025_11_25,
  REVISION_2026_07_28, // Has no handshake: each request says what it speaks.
  REVISION_COUNT,
  NEWEST_LEGACY_REVISION = REVISION_2025_11_25,
} Revision;
