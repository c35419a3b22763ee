# Page views and exact unique visitors by 25 dimensions. Ten are derived from their lookups' keys and cost nothing.
# A cuboid of them all would be as large as the facts, so there is one for each family of reports.
project: trajectory
cubes:
  visitors:
    model: traffic
    dimensions: [dt, hour, is_member, step, section, page_id, previous_page_id, country, region, city_id, os, device_id,
                 browser_id, channel, campaign_id]
    derived: [weekday, week, is_weekend, title, template, city, tier, brand, browser, campaign]
    measures: ["COUNT(*)", "COUNT(DISTINCT visitor_id)"]
    cuboids:
      - [dt]
      - [dt, hour]
      - [dt, section, page_id]
      - [dt, section, page_id, step, previous_page_id]
      - [dt, country, region, city_id]
      - [dt, os, device_id, browser_id]
      - [dt, channel, campaign_id]
      - [dt, section, channel, os, country, is_member]
