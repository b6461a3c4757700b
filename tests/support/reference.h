/* Checks rasterized hits against docs/guarantees.md. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "support/frames.h"

/* Fails the test, printing the camera and the faces concerned, at the first sample whose face,
 * weights or depth the contract does not allow. */
void assert_obeys_contract(const test_scene *scene, const bary_hits *hits);

/* Draws `scene`, calls assert_obeys_contract(), and requires bit-identical results from every
 * instruction set and several thread counts. Returns the covered sample count. */
size_t assert_draws_correctly(const test_scene *scene);

#endif
