# What this host's ports should be. Nothing has to be declared.
# /usr/share/ib_exporter/config.example.yml shows every key.
# After a change: systemctl reload ib_exporter
ports: []
