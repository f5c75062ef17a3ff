# An example that turns each cause into one notification. Replace the two receivers, or copy the one route under
# `routes` and the inhibit_rules into your own config. They match no alert but ours.
route:
  receiver: tickets
  routes:
    # Every alert of ours, by name.
    - matchers:
        - "alertname=~IB(BandwidthBelowTwins|BondDegraded|ConfigReloadFailed|Congestion|CongestionBlind|\
          CounterSaturated|DeviceFailed|DeviceMissing|DeviceOverheating|DeviceUnresponsive|Discards|\
          DriverMissing|ExporterDown|ExporterOutdated|FabricBitErrors|FabricCounterSaturated|FabricFirmwareDrift|\
          FabricLinkCapped|FabricLinkDegraded|FabricLinkDown|FabricLinkErrors|FabricLinkFlapping|\
          FabricLinkInactive|FabricMTUDrift|FabricManyMasters|FabricNoMaster|FabricNodeSilent|\
          FabricOpticsDegraded|FabricPlanStale|FabricSweepStale|FirmwareDrift|GPUDirectDegraded|HostSlow|\
          LinkCapped|LinkDegraded|LinkDown|LinkErrors|LinkFlapping|LinkMiswired|LinkOutlier|\
          LinkSlowerThanTwins|ManyLinksDown|ManyLinksMiswired|NoSubnetManager|OpticsDegraded|PCIeDegraded|\
          PCIeErrors|PathBad|PauseStorm|PeerListStale|PeersNeverReached|PortSlow|PortUnreachable|\
          ProbeCoverageLow|ProbesFailing|ProbesStopped|RailPathsBad|ReceiveErrors|Retransmits|SettingsOutlier|\
          SwitchHardware|SwitchPathsBad|SymbolErrors|TopologyMismatch|UplinksMissing|VerbsMissing)"
      receiver: tickets
      # Warnings come one kind at a time, however many nodes have them.
      group_by: [cluster, alertname]
      group_wait: 30s
      group_interval: 5m
      repeat_interval: 24h
      routes:
        # A page about a node names that node alone.
        - receiver: pager
          matchers: [severity="critical", node!="", alertname!="IBNoSubnetManager"]
          group_by: [cluster, alertname, node]
          group_wait: 20s
          repeat_interval: 4h
        # One cause in the fabric reaches many nodes and cables at once.
        - receiver: pager
          matchers: [severity="critical"]
          repeat_interval: 4h

# The exporter makes one incident of a part's symptoms. These are the causes that only the fleet shows.
inhibit_rules:
  # A failed switch explains its cables to other switches.
  - source_matchers: [alertname="IBManyLinksDown", switch!=""]
    target_matchers: [alertname=~"IBFabricLinkDown|IBFabricLinkFlapping"]
    equal: [cluster, switch]

  # No master explains every port that waits for one.
  - source_matchers: [alertname="IBFabricNoMaster"]
    target_matchers: [alertname="IBNoSubnetManager"]
    equal: [cluster]

  # A dead link explains its partners' paths to it, even if another Prometheus scrapes them.
  - source_matchers: [alertname="IBLinkDown"]
    target_matchers: [alertname="IBPathBad"]
    equal: [cluster, port_id]

  # A host explains its ports.
  - source_matchers: [alertname="IBHostSlow"]
    target_matchers: [alertname=~"IBPortUnreachable|IBPortSlow|IBBandwidthBelowTwins"]
    equal: [cluster, instance, severity]

  # A dead switch or rail explains the rest about its paths.
  - source_matchers: [alertname=~"IBSwitchPathsBad|IBRailPathsBad", severity="critical"]
    target_matchers: [alertname=~"IBSwitchPathsBad|IBRailPathsBad", severity="warning"]
    equal: [cluster, alertname, switch_id, rail]
  - source_matchers: [alertname=~"IBSwitchPathsBad|IBRailPathsBad", severity="critical"]
    target_matchers: [alertname="IBPeersNeverReached"]
    equal: [cluster]

  # The hosts and a sweep may both see that adapters run different firmware.
  - source_matchers: [alertname="IBFirmwareDrift"]
    target_matchers: [alertname="IBFabricFirmwareDrift"]
    equal: [cluster, board_id]

receivers:
  - name: pager
    webhook_configs:
      - url: http://127.0.0.1:5001/pager
  - name: tickets
    webhook_configs:
      - url: http://127.0.0.1:5001/tickets
