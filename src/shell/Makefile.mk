# What a user's shell reads: the modulefile, and completion for bash.
moduledir = $(datadir)/modulefiles/sluice
completiondir = $(datadir)/bash-completion/completions
completed_commands = mpiexec mpirun sluice-info
noinst_DATA += modulefile
CLEANFILES += modulefile
install_hooks += install-shell-files
uninstall_hooks += uninstall-shell-files

modulefile: src/shell/modulefile.in folders.stamp Makefile
	$(AM_V_GEN)$(call fill_template,$(moduledir)) \
	    -e "s|@TO_BINDIR[@]|$(call path_between,$(moduledir),$(bindir))|" \
	    -e "s|@TO_PKGCONFIGDIR[@]|$(call path_between,$(moduledir),$(pkgconfigdir))|" \
	    $(srcdir)/src/shell/modulefile.in >$@

install-shell-files: modulefile
	$(MKDIR_P) '$(DESTDIR)$(moduledir)' '$(DESTDIR)$(completiondir)'
	$(INSTALL_DATA) modulefile '$(DESTDIR)$(moduledir)/$(VERSION)'
	for name in $(completed_commands); do \
	    $(INSTALL_DATA) $(srcdir)/src/shell/completion.bash '$(DESTDIR)$(completiondir)'/$$name || \
	    exit; done

uninstall-shell-files:
	rm -f '$(DESTDIR)$(moduledir)/$(VERSION)' $(completed_commands:%='$(DESTDIR)$(completiondir)/%')
