// The hardware's answers in short, and how far another machine's are from them.
//
// Each pattern has two lines: its text, and a word for each of its forms. The word is - if ptxas refuses the
// form, the whole answer in hexadecimal if it is approximate, and otherwise a hash.
#pragma once

#include "tests/differential/forms.h"

#define RECORD_PATH "tests/differential/h100.record"
#define NO_SUCH_FORM "-"

const char *record_word(Arena *arena, const Pattern *pattern, Bytes answer);
// Empty if the record lacks the pattern.
Strings record_words(Arena *arena, const char *record, const Pattern *pattern);

// Each is NULL if the form's answer is right, and otherwise says what is wrong with it.
const char *form_against_word(Arena *arena, const Form *form, const char *word);
const char *form_against_answer(Arena *arena, const Form *form, Bytes expected);
