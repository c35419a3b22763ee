# The 25 dimensions, designed as Kylin's guides advise by someone who knows the reports: the date is mandatory, each
# subject has a group with its hierarchies and the usual slicers, and one more group crosses the subjects' top levels.
project: trajectory
cubes:
  bench:
    model: traffic
    dimensions: [dt, section, channel, country, os, is_member, page_id, region, campaign_id, city_id, device_id,
                 browser_id, step, hour, previous_page_id]
    derived: [weekday, week, is_weekend, title, template, city, tier, brand, browser, campaign]
    measures: ["COUNT(*)", "COUNT(DISTINCT visitor_id)"]
    mandatory_only: true
    aggregation_groups:
      - includes: [dt, section, page_id, step, previous_page_id, is_member]
        mandatory: [dt]
        hierarchies: [[section, page_id, previous_page_id]]
        joints: [[step, is_member]]
      - {includes: [dt, country, region, city_id, is_member], mandatory: [dt], hierarchies: [[country, region, city_id]]}
      - {includes: [dt, os, device_id, browser_id, country], mandatory: [dt], hierarchies: [[os, device_id]]}
      - {includes: [dt, channel, campaign_id, country, is_member], mandatory: [dt], hierarchies: [[channel, campaign_id]]}
      - includes: [dt, section, channel, country, os, is_member, hour]
        mandatory: [dt]
        joints: [[section, is_member], [channel, os]]
