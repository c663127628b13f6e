/* ---- Launch ---- */
