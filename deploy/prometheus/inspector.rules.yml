# The limits on latency and on the two rates are starting points: set them for your line.
groups:
  - name: inspector
    rules:
      - alert: InspectorDown
        expr: up{job="inspector"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: InspectorCameraDown
        expr: inspector_camera_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Camera {{ $labels.camera }} of {{ $labels.instance }} delivers no frames"

      - alert: InspectorPictureDrifting
        expr: inspector_picture_drifting == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The light or focus of camera {{ $labels.camera }} of {{ $labels.instance }} drifts"

      - alert: InspectorBrokerDown
        expr: inspector_mqtt_connected == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no broker, so its alerts wait"

      # Never empty and not shrinking. One refused alert is enough; a draining backlog is not.
      - alert: InspectorOutboxGrowing
        expr: >
          min_over_time(inspector_outbox_pending[2m]) > 0
          and delta(inspector_outbox_pending[2m]) >= 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Alerts of {{ $labels.instance }} are not reaching the broker"

      - alert: InspectorFramesDropped
        expr: increase(inspector_frames_dropped_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} of {{ $labels.instance }} drops frames"

      - alert: InspectorLatencyHigh
        expr: histogram_quantile(0.99, rate(inspector_frame_latency_seconds_bucket[5m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Verdicts of {{ $labels.instance }} come late"

      - alert: InspectorDefectRateHigh
        expr: >
          sum without (verdict) (rate(inspector_frames_total{verdict="defect"}[5m]))
          / sum without (verdict) (rate(inspector_frames_total{verdict!="not_inspected"}[5m]))
          > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} of {{ $labels.instance }} finds many defects"

      - alert: InspectorNotInspectedRateHigh
        expr: >
          sum without (verdict) (rate(inspector_frames_total{verdict="not_inspected"}[5m]))
          / sum without (verdict) (rate(inspector_frames_total[5m]))
          > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} of {{ $labels.instance }} leaves frames uninspected"

      # Half of storage.min_free_gb: down to that, the daemon makes room by itself.
      - alert: InspectorDiskLow
        expr: inspector_disk_free_bytes < 0.5e9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full"

      - alert: InspectorStoreFailing
        expr: inspector_store_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store its records"
