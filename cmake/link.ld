/* GNU ld script: what a program built with compass links.
   A program with no transformed loop takes nothing from these, and depends on none of them. */
INPUT(libcompass_rt.a AS_NEEDED(-lomp -lm))
