/* ---- Registered memory ---- */
