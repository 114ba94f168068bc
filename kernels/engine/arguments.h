// What the host passes to the engine's own kernels and to a script's reference kernels. Both C and CUDA C++.
#pragma once

#include "kernels/engine/numbers.h"

enum { MOST_BUFFERS = 64, MOST_CHECKS = 64, MOST_RANK = 6, ENGINE_BLOCK_THREADS = 256 };

// A device address.
typedef unsigned long long Address;

// The first index that a script's own code used out of range.
typedef struct {
  int happened, buffer, dimension;
  long long index;
} IndexFault;

enum { ASSERTION_BITS = 22 };

// What a `verify` found.
typedef struct {
  Bits failed;         // Passes.
  Bits first_inverted; // The first of those, above ASSERTION_BITS that say which token its assert is.
} Breaches;

typedef struct {
  Address initial[MOST_BUFFERS]; // Each buffer before the first launch.
  Address wanted[MOST_CHECKS];   // Eight bytes for each lane of each element.
  Address scratch[MOST_CHECKS];  // Widened elements, for references that assign.
  Address staged[MOST_BUFFERS];  // The same, for a setup.
  Address final[MOST_BUFFERS];   // What each buffer's name means after the last launch.
  Address breaches;
  Address fault; // An IndexFault.
  Bits seed;
  int pass;
  bool is_partial; // Only some passes of a reference that assigns were run.
} ReferenceArguments;

typedef struct {
  Address wanted, lanes; // Lane[lane_count]
  Bits count;            // Of wanted values.
  unsigned lane_count, element_bytes;
} WantedValues;

typedef struct {
  Bits checked, wrong, untouched, not_a_number;
  Bits first_wrong_inverted, last_wrong; // Inverted, so that all fields start at zero and only grow.
  Bits largest_error;                    // A double's bits.
  Bits largest_strain; // The same, of an error over what the default tolerance allows there.
} Comparison;

typedef struct {
  WantedValues values;
  Address got;     // 0 stands for a buffer of zeros.
  Address initial; // To tell elements that were never written.
  Address result;  // A Comparison.
  Bits first;      // Skips the values before this one.
  Tolerance tolerance;
  bool is_search; // Only the first wrong value is asked for, so the counts may be short.
} CompareArguments;

// Makes a baseline's output the wanted values.
typedef struct {
  WantedValues values;
  Address got;
  Address poison; // What values that were never written still are; or 0.
} AdoptArguments;

enum { HISTOGRAM_BITS = 11, HISTOGRAM_BINS = 1 << HISTOGRAM_BITS };

// Counts the finite, non-zero floating-point magnitudes whose bits above this digit equal `prefix`.
typedef struct {
  WantedValues values;
  Address bins; // Bits[HISTOGRAM_BINS]
  Bits prefix;
  int shift;
} HistogramArguments;

typedef struct {
  Bits bytes, first_inverted, last;
} Difference;

// Compares bytes [first, end) of two regions, which are whole 4-byte words.
typedef struct {
  Address data, other, result; // The result is a Difference.
  Bits first, end;
} DifferArguments;

typedef struct {
  Address data;
  Bits size;
  Address sink; // A word that may be written, so that the compiler keeps the work.
} FlushArguments;

typedef struct {
  Bits steps;
  Address sink;
} MarkArguments;
