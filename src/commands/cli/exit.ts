/** The answer is no: an error finding, drift, a denied connection, changed access. */
export const EXIT_NO = 1;
export const EXIT_COULD_NOT_RUN = 2;
