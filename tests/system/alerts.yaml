# For `promtool test rules`. Each alert fires for the node in trouble, and not for one that looks like it.
rule_files: [../../deploy/alerts.yaml]
evaluation_interval: 30s
tests:
  - name: expiry is late now, and not just once, or on a replica
    interval: 1m
    input_series:
      - {series: 'lapse_primary{instance="late"}', values: 1x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="late",le="0.063"}', values: 9000000x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="late",le="0.255"}', values: 9000000+100x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="late",le="+Inf"}', values: 9000000+100x20}
      - {series: 'lapse_primary{instance="once"}', values: 1x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="once",le="0.063"}', values: 0+100x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="once",le="0.255"}', values: 0 9000+100x19}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="once",le="+Inf"}', values: 0 9000+100x19}
      - {series: 'lapse_primary{instance="replica"}', values: 0x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="replica",le="0.063"}', values: 0x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="replica",le="0.255"}', values: 0+100x20}
      - {series: 'lapse_expiry_lag_seconds_bucket{instance="replica",le="+Inf"}', values: 0+100x20}
      - {series: 'lapse_overdue_keys{instance="late"}', values: 20000x20}
      - {series: 'lapse_overdue_keys{instance="once"}', values: 0x5 9000000 0x14}
      - {series: 'lapse_overdue_keys{instance="replica"}', values: 20000x20}
    alert_rule_test:
      - alertname: LapseExpiryLate
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: late, severity: warning}
            exp_annotations: {summary: late deletes keys 253.1ms after their deadlines (p99)}
      - alertname: LapseExpiryBacklog
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: late, severity: warning}
            exp_annotations: {summary: late holds about 20k keys past their deadlines}

  - name: a feed has missed an expiry of late
    interval: 1m
    input_series:
      - {series: 'lapse_expiry_feed_dropped_total{instance="now"}', values: 0x3 1x6}
      - {series: 'lapse_expiry_feed_dropped_total{instance="long ago"}', values: 7x10}
    alert_rule_test:
      - alertname: LapseFeedDropping
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: now, severity: critical}
            exp_annotations: {summary: Expiries on now are missing from their feed}

  - name: a replica is behind, unlinked or on another clock
    interval: 1m
    input_series:
      - {series: 'lapse_upstream_link_up{instance="behind"}', values: 1x10}
      - {series: 'lapse_replication_lag_seconds{instance="behind"}', values: 8x10}
      - {series: 'lapse_clock_offset_seconds{instance="behind"}', values: -2+0x10}
      - {series: 'lapse_upstream_link_up{instance="well"}', values: 1x10}
      - {series: 'lapse_replication_lag_seconds{instance="well"}', values: 8x3 0.1x6}
      - {series: 'lapse_clock_offset_seconds{instance="well"}', values: 0.01x10}
      - {series: 'lapse_upstream_link_up{instance="cut"}', values: 0x10}
      - {series: 'lapse_upstream_sync_in_progress{instance="cut"}', values: 0x10}
      - {series: 'lapse_loading{instance="cut"}', values: 0x10}
      - {series: 'lapse_replication_lag_seconds{instance="cut"}', values: 0+60x10}
      - {series: 'lapse_upstream_link_up{instance="syncing"}', values: 0x10}
      - {series: 'lapse_upstream_sync_in_progress{instance="syncing"}', values: 1x10}
      - {series: 'lapse_loading{instance="syncing"}', values: 0x10}
    alert_rule_test:
      - alertname: LapseReplicaBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: behind, severity: warning}
            exp_annotations: {summary: behind may be 8s behind its primary}
      - alertname: LapseReplicaUnlinked
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: cut, severity: warning}
            exp_annotations: {summary: cut has no link to its primary}
      - alertname: LapseClockOffset
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: behind, severity: warning}
            exp_annotations: {summary: The clock of behind is 2s from its primary's}

  - name: too few confirm, whether or not there are writes, and that is one alert
    interval: 1m
    input_series:
      - {series: 'lapse_confirmation{instance="busy",state="alone"}', values: 0x5}
      - {series: 'lapse_confirmation{instance="busy",state="failing"}', values: 1x5}
      - {series: 'lapse_present_members{instance="busy"}', values: 2 2 0x3}
      - {series: 'lapse_needed_members{instance="busy"}', values: 1x5}
      - {series: 'lapse_confirmation{instance="idle",state="on"}', values: 1x5}
      - {series: 'lapse_present_members{instance="idle"}', values: 0x5}
      - {series: 'lapse_needed_members{instance="idle"}', values: 1x5}
      - {series: 'lapse_confirmation{instance="single",state="off"}', values: 1x5}
      - {series: 'lapse_present_members{instance="single"}', values: 0x5}
      - {series: 'lapse_needed_members{instance="single"}', values: 0x5}
    alert_rule_test:
      - alertname: LapseTooFewConfirming
        eval_time: 1m
        exp_alerts: &both
          - exp_labels: {instance: busy, severity: critical}
            exp_annotations: {summary: Too few replicas confirm the writes of busy}
          - exp_labels: {instance: idle, severity: critical}
            exp_annotations: {summary: Too few replicas confirm the writes of idle}
      - {alertname: LapseTooFewConfirming, eval_time: 3m, exp_alerts: *both}

  - name: a member is away, and then gone
    interval: 1m
    input_series:
      - {series: 'lapse_primary{instance="a"}', values: 1x90}
      - {series: 'lapse_members{instance="a"}', values: 2x10 1x79}
      - {series: 'lapse_present_members{instance="a"}', values: 1x90}
    alert_rule_test:
      - alertname: LapseMemberAway
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: a does not hear from 1 of its members}
      - {alertname: LapseMemberAway, eval_time: 20m}
      - alertname: LapseGroupShrank
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: a has lost 1 of its members within the hour}
      - {alertname: LapseGroupShrank, eval_time: 80m}

  - name: the disk fails
    interval: 1m
    input_series:
      - {series: 'lapse_log_failing{instance="full"}', values: 1x5}
      - {series: 'lapse_log_failing{instance="well"}', values: 0x5}
      - {series: 'lapse_last_snapshot_failed{instance="well"}', values: 1 0x4}
    alert_rule_test:
      - alertname: LapseDiskFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: full, severity: critical}
            exp_annotations: {summary: full cannot write its files}
