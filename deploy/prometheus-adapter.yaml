# Values for prometheus-adapter's Helm chart: each pod's mean queue time over a minute, or 0 if idle.
rules:
  custom:
    - seriesQuery: xiyi_analysis_queue_seconds_total{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {as: xiyi_queue_seconds}
      metricsQuery: >-
        sum by (<<.GroupBy>>) (rate(xiyi_analysis_queue_seconds_total{<<.LabelMatchers>>}[1m]))
        / clamp_min(
        sum by (<<.GroupBy>>) (rate(xiyi_analysis_started_texts_total{<<.LabelMatchers>>}[1m])),
        0.001)
