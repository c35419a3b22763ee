# A snowflake of page views and ten lookups. Paths are relative to this file, so copy it beside the data.
project: trajectory
tables:
  views: {path: views/}
  calendar: {path: calendar.parquet}
  pages: {path: pages.parquet}
  sections: {path: sections.parquet}
  cities: {path: cities.parquet}
  regions: {path: regions.parquet}
  countries: {path: countries.parquet}
  devices: {path: devices.parquet}
  browsers: {path: browsers.parquet}
  campaigns: {path: campaigns.parquet}
  channels: {path: channels.parquet}
models:
  traffic:                            # Queries can also read it by this name, as one flat table.
    fact: views
    joins:
      - {table: calendar, type: left, condition: views.dt = calendar.day}
      - {table: pages, type: left, condition: views.page_id = pages.id}
      - {table: sections, type: left, condition: pages.section_id = sections.id}
      - {table: cities, type: left, condition: views.city_id = cities.id}
      - {table: regions, type: left, condition: cities.region_id = regions.id}
      - {table: countries, type: left, condition: regions.country_id = countries.id}
      - {table: devices, type: left, condition: views.device_id = devices.id}
      - {table: browsers, type: left, condition: views.browser_id = browsers.id}
      - {table: campaigns, type: left, condition: views.campaign_id = campaigns.id}
      - {table: channels, type: left, condition: campaigns.channel_id = channels.id}
    partition: {column: dt}
