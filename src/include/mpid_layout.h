/* ---- Layouts ---- */
