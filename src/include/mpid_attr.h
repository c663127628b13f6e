/* ---- Attributes ---- */
