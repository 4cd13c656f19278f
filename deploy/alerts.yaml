# Prometheus alert rules for the metrics on metrics-port. docs/monitoring.md says what each one means.
groups:
  - name: lapse
    rules:
      # It must outlast its window, so that one burst of late keys, as after a restart, does not fire it.
      - alert: LapseExpiryLate
        expr: histogram_quantile(0.99, rate(lapse_expiry_lag_seconds_bucket[2m])) > 0.1 and lapse_primary == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} deletes keys {{ $value | humanizeDuration }} after their deadlines (p99)"

      # Lag is measured as keys go, so it says nothing while none do.
      - alert: LapseExpiryBacklog
        expr: lapse_overdue_keys > 10000 and lapse_primary == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds about {{ $value | humanize }} keys past their deadlines"

      - alert: LapseFeedDropping
        expr: increase(lapse_expiry_feed_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Expiries on {{ $labels.instance }} are missing from their feed"

      - alert: LapseReplicaBehind
        expr: lapse_replication_lag_seconds > 5 and lapse_upstream_link_up == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} may be {{ $value | humanizeDuration }} behind its primary"

      - alert: LapseReplicaUnlinked
        expr: lapse_upstream_link_up == 0 and lapse_upstream_sync_in_progress == 0 and lapse_loading == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no link to its primary"

      - alert: LapseClockOffset
        expr: abs(lapse_clock_offset_seconds) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is {{ $value | humanizeDuration }} from its primary's"

      # The state changes only once a write has waited, so an idle primary is judged by whom it hears.
      - alert: LapseTooFewConfirming
        expr: >-
          sum without (state) (lapse_confirmation{state=~"alone|failing"}) == 1
          or lapse_present_members < lapse_needed_members
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Too few replicas confirm the writes of {{ $labels.instance }}"

      - alert: LapseMemberAway
        expr: lapse_members - lapse_present_members > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not hear from {{ $value }} of its members"

      # A member that stops cleanly, or stays away, is no longer waited for.
      - alert: LapseGroupShrank
        expr: max_over_time(lapse_members[1h]) - lapse_members > 0 and lapse_primary == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has lost {{ $value }} of its members within the hour"

      - alert: LapseDiskFailing
        expr: lapse_log_failing == 1 or lapse_last_snapshot_failed == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its files"
